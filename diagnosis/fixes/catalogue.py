"""Every fix, by its id."""

from diagnosis.fixes import kube_vip, password_runner, portforward, resume, scale_down, tkr

FIXES = {
    fix.id: fix
    for fix in (
        password_runner.RETRIGGER,
        password_runner.SET_IMAGE,
        kube_vip.RESTART,
        kube_vip.RECONCILE,
        portforward.ALLOW,
        scale_down.SCALE_DOWN,
        tkr.ALLOW,
        resume.RESUME,
    )
}
