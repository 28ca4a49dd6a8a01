schemaVersion: 1
component: kapp-controller
tracker: https://github.com/carvel-dev/kapp-controller/issues
entries:
  - id: kapp-downgrade-refused
    phrases: [stopped installing matched version]
    nature: permanent
    pattern: addon-reconcile-failed
    meaning: kapp-controller refuses to downgrade a package.
    advice: Select the newer version again. If the downgrade is meant, annotate the PackageInstall with packaging.carvel.dev/downgradable="".
    source: https://github.com/carvel-dev/kapp-controller/blob/v0.53.1/pkg/packageinstall/packageinstall.go
    sample: Stopped installing matched version '0.50.0' since last attempted version '0.55.0' is higher.
  - id: kapp-error
    phrases: ['kapp: error:']
    general: true
    nature: transient
    pattern: addon-reconcile-failed
    meaning: A package fails to install.
    advice: '`kubectl get packageinstall -A -o yaml` names the resource in usefulErrorMessage. Check its pods for an image pull error, a taint, a policy or the OnDelete strategy.'
    source: https://github.com/carvel-dev/kapp-controller/blob/v0.53.1/pkg/deploy/kapp.go
    sample: 'kapp: Error: Applying update daemonset/antrea-agent (apps/v1) namespace: kube-system'
  - id: kapp-timed-out
    phrases: ['kapp: Error: Timed out waiting']
    nature: transient
    pattern: addon-reconcile-failed
    meaning: A package fails to install, because its resources do not become ready in time.
    advice: Describe the Deployment or DaemonSet that it names. With no pods, exempt its namespace from the admission policy that denies them; otherwise clear the image pull error, taint or lack of room.
    source: https://knowledge.broadcom.com/external/article/439376/kapp-package-fails-to-updateinstall-with.html
    sample: 'kapp: Error: Timed out waiting after 30s for resources: deployment/kapp-controller (apps/v1) namespace: tkg-system'
  - id: kapp-package-unknown
    phrases: ['Reconcile failed: Package']
    regex: Package (?P<name>\S+) not found
    nature: transient
    pattern: addon-reconcile-failed
    meaning: No PackageRepository offers the package ${name}.
    advice: Add or repair the PackageRepository that has it. `kubectl get packagerepositories -A` shows which one fails.
    source: https://github.com/carvel-dev/kapp-controller/blob/v0.53.1/pkg/packageinstall/packageinstall.go
    sample: 'Reconcile failed: Package antrea.tanzu.vmware.com not found'
  - id: kapp-package-missing
    phrases: [Could not find package with name, Expected to find at least one version]
    nature: transient
    pattern: addon-reconcile-failed
    meaning: No version of the Package fits both the PackageInstall and this Kubernetes and kapp-controller.
    advice: The check whose count is 0 in the details names the misfit. Select a version from `kubectl get packages -A` that passes it, or add its PackageRepository.
    source: https://github.com/carvel-dev/kapp-controller/blob/v0.53.1/pkg/packageinstall/packageinstall.go
    sample: 'Reconcile failed: Expected to find at least one version, but did not'
  - id: kapp-bundle-not-fetched
    phrases: ['vendir: Error: Syncing directory']
    nature: transient
    pattern: addon-reconcile-failed
    meaning: kapp-controller cannot download a package.
    advice: Give kapp-controller the registry's credentials, and its CA and proxy in the kapp-controller-config Secret or ConfigMap. Check that the cluster resolves and reaches the registry.
    source: https://github.com/carvel-dev/kapp-controller/blob/v0.53.1/pkg/fetch/vendir.go
    sample: 'vendir: Error: Syncing directory ''0'': Syncing directory ''.'' with imgpkgBundle contents: Fetching image'
  - id: kapp-bundle-not-in-registry
    phrases: ['vendir: Error: Syncing directory']
    regex: MANIFEST_UNKNOWN
    nature: permanent
    pattern: addon-reconcile-failed
    meaning: The registry does not have the package's bundle.
    advice: Copy the bundle with `imgpkg copy` to the registry path that the Package names, or correct that path.
    source: https://knowledge.broadcom.com/external/article/403681/supervisor-service-upgrade-failed-due-to.html
    sample: 'vendir: Error: Syncing directory ''0'': Fetching image: GET https://registry.example.com/v2/p: MANIFEST_UNKNOWN: manifest unknown'
  - id: kapp-template-failed
    phrases: ['ytt: Error:']
    nature: transient
    pattern: addon-reconcile-failed
    meaning: A package's templates fail with the values or overlay that it was given.
    advice: Correct or remove the key that ytt names, in the PackageInstall's values Secret or overlay. A new package version may have dropped it.
    source: https://github.com/carvel-dev/kapp-controller/blob/v0.53.1/pkg/template/ytt.go
    sample: 'ytt: Error: Overlaying data values (in following order: additional data values)'
  - id: kapp-details-elsewhere
    phrases: [see .status.usefulErrorMessage for details]
    general: true
    nature: transient
    meaning: A package fails to reconcile, and the cause is in another field.
    advice: Pass status.usefulErrorMessage from `kubectl get packageinstall -A -o yaml` to `stallwatch explain`.
    source: https://github.com/carvel-dev/kapp-controller/blob/v0.53.1/pkg/packageinstall/packageinstall.go
    sample: 'Reconcile failed: Error (see .status.usefulErrorMessage for details)'
