# Copy this file into k9s's plugins folder, usually ~/.config/k9s/plugins/.
plugins:
  stallwatch:
    shortCut: Shift-W
    description: Watch the upgrade
    scopes: [clusters, tanzukubernetesclusters]
    command: stallwatch
    background: false
    args: [--kubeconfig, $KUBECONFIG, --context, $CONTEXT, $NAMESPACE/$NAME]
