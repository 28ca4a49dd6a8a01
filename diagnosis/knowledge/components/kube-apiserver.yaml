schemaVersion: 1
component: kube-apiserver
tracker: https://github.com/kubernetes/kubernetes/issues
entries:
  - id: static-pod-unknown-flag
    phrases: ['unknown flag: --']
    regex: '^(?!.*kubelet flag).*unknown flag: --(?P<flag>[\w-]+)'
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: The program exits because this version has no flag --${flag}.
    advice: Remove ${flag} from its arguments. A control plane pod has them under extraArgs, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/component-base/cli/run.go
    sample: 'Error: unknown flag: --cloud-provider'
  - id: static-pod-unknown-gate
    phrases: [unrecognized feature gate, cannot set feature gate]
    regex: (unrecognized feature gate:|cannot set feature gate) (?P<gate>\w+)
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: This version refuses the feature gate ${gate}, which is removed or locked.
    advice: Remove ${gate} from feature-gates in the extraArgs of each component and in kubeletExtraArgs, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/component-base/featuregate/feature_gate.go
    sample: 'Error: invalid argument "TTLAfterFinished=true" for "--feature-gates" flag: unrecognized feature gate: TTLAfterFinished'
  - id: static-pod-flag-value
    phrases: [invalid argument "]
    regex: ^(?!.*(feature gate|kubelet flag)).*invalid argument "[^"]*" for "--(?P<flag>[\w-]+)" flag
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: The program exits on the value of --${flag}.
    advice: Correct ${flag} in that component's extraArgs, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/component-base/cli/run.go
    sample: 'Error: invalid argument "30 days" for "--audit-log-maxage" flag: strconv.ParseInt: parsing "30 days": invalid syntax'
  - id: apiserver-unknown-admission-plugin
    phrases: [admission-plugins plugin, unknown admission plugin]
    regex: '(plugins plugin \\*"|unknown admission plugin: )(?P<plugin>\w+)'
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: This API server has no admission plugin ${plugin}.
    advice: Remove ${plugin} from enable-admission-plugins or disable-admission-plugins in apiServer.extraArgs, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/server/options/admission.go
    sample: '"command failed" err="enable-admission-plugins plugin \"PodSecurityPolicy\" is unknown"'
  - id: apiserver-admission-config
    phrases: [failed to read plugin config, couldn't init admission plugin]
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: The API server cannot load its admission configuration.
    advice: In ${kubeadmSettings}, write the admission-control-config-file under files, mount it with apiServer.extraVolumes, and use apiVersions that this Kubernetes version reads.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/server/options/admission.go
    sample: 'failed to apply admission: failed to read plugin config: unable to read admission control configuration from "/etc/kubernetes/admission.yaml"'
  - id: apiserver-audit-policy
    phrases: [loading audit policy file, initializing audit webhook]
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: The API server cannot load its audit configuration.
    advice: In ${kubeadmSettings}, write the audit file under files and mount it with apiServer.extraVolumes. A policy needs apiVersion audit.k8s.io/v1 and at least one rule.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/server/options/audit.go
    sample: 'loading audit policy file: failed to read file path "/etc/kubernetes/audit.yaml": no such file or directory'
  - id: apiserver-encryption-config
    phrases: [encryption provider configuration file, error while building transformers]
    regex: ^(?!.*error processing).*(error|is empty)
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: The API server cannot load its encryption configuration.
    advice: In ${kubeadmSettings}, write the encryption-provider-config file under files and mount it with apiServer.extraVolumes. It must have the same keys as on the old control plane nodes.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/server/options/encryptionconfig/config.go
    sample: 'error while loading file: error reading encryption provider configuration file "/etc/kubernetes/enc.yaml": no such file or directory'
  - id: apiserver-cannot-decrypt
    phrases: [unable to transform key, no matching key was found for the provided, no matching prefix found]
    nature: transient
    patience: 2m
    pattern: control-plane-pod-crashing
    meaning: The API server cannot decrypt objects that are stored in etcd.
    advice: Copy every provider and key from an old control plane node's encryption file into ${kubeadmSettings}. Keep the old nodes until then, as they may hold the only copy.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/server/options/encryptionconfig/config.go
    sample: 'failed to list *core.Secret: unable to transform key "/registry/secrets/a/b": no matching prefix found'
  - id: apiserver-kms-down
    phrases: [kms-providers failed, kmsv2 Provider, kms-provider-0 failed]
    regex: failed|not healthy
    nature: transient
    pattern: control-plane-pod-crashing
    meaning: The API server's KMS plugin does not answer.
    advice: Run the plugin as a static pod on each control plane node and mount its socket with apiServer.extraVolumes, in ${kubeadmSettings}. Open its route to the key service.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/server/options/encryptionconfig/config.go
    sample: '[-]kms-providers failed: reason withheld'
  - id: apiserver-authentication-config
    phrases: [invalid authentication configuration, failed to load authentication configuration, oidc-* flags]
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: The API server refuses its OIDC or authentication settings.
    advice: In ${kubeadmSettings}, use either authentication-config or the oidc flags, with both an https issuer and a client ID. Write each file that they name under files, and mount it with apiServer.extraVolumes.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubeapiserver/options/authentication.go
    sample: authentication-config file and oidc-* flags are mutually exclusive
  - id: apiserver-authorization-config
    phrases: [--authorization-webhook-* flags are defined, failed to load AuthorizationConfiguration, authorization config file not passed]
    regex: ^(?!.*reloading)
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: The API server refuses its authorization settings.
    advice: In ${kubeadmSettings}, use either authorization-config or authorization-mode. Write each file that they name under files, and mount it with apiServer.extraVolumes.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubeapiserver/options/authorization.go
    sample: --authorization-config can not be specified when --authorization-mode or --authorization-webhook-* flags are defined
  - id: apiserver-oidc-unreachable
    phrases: ['oidc authenticator: initializing plugin']
    nature: transient
    patience: 30m
    meaning: The API server cannot reach its OIDC issuer, so OIDC logins fail.
    advice: It does not hold up the rollout. Open the route from the control plane nodes to the issuer, and put its CA in oidc-ca-file, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/plugin/pkg/authenticator/token/oidc/oidc.go
    sample: 'oidc authenticator: initializing plugin: Get "https://id.example.com/.well-known/openid-configuration": i/o timeout'
  - id: apiserver-no-etcd
    phrases: [Error creating leases, error creating storage factory, '[-]etcd failed']
    nature: transient
    pattern: control-plane-pod-crashing
    meaning: The API server cannot use its node's etcd member.
    advice: It starts once that member runs and votes. If `etcdctl member list` shows it as a learner or unstarted, open the peer port 2380 between the control plane nodes. Otherwise restore etcd's quorum or renew apiserver-etcd-client.crt.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controlplane/instance.go
    sample: 'Error creating leases: error creating storage factory: context deadline exceeded'
  - id: apiserver-start-hook
    phrases: [PostStartHook]
    regex: PostStartHook \\*"(?P<hook>[^"\\]+)\\*" failed
    nature: transient
    pattern: control-plane-pod-crashing
    meaning: The API server exits because its start-up step ${hook} failed.
    advice: These steps write to etcd, so restore its quorum, clear its alarms or give it faster disks. If an admission webhook refuses the write, exempt that resource from it.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/server/hooks.go
    sample: 'PostStartHook "rbac/bootstrap-roles" failed: unable to initialize roles: timed out waiting for the condition'
  - id: apiserver-client-certificate-expired
    phrases: [Unable to authenticate the request]
    regex: certificate has expired
    nature: transient
    patience: 15m
    meaning: A client of the API server presents an expired certificate.
    advice: Run `kubeadm certs check-expiration` on the control plane nodes, renew what has expired, and restart the static pods. If none has, the client is a kubelet or an old kubeconfig.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/endpoints/filters/authentication.go
    sample: '"Unable to authenticate the request" err="x509: certificate has expired or is not yet valid: current time 2026-01-02T00:00:00Z is after 2026-01-01T00:00:00Z"'
  - id: apiserver-aggregated-api-down
    phrases: [unable to retrieve the complete list of server APIs]
    nature: transient
    patience: 10m
    meaning: An aggregated API, such as the metrics server, does not answer.
    advice: Find the one that is not Available in `kubectl get apiservice`, and get its pods running. Delete the APIService if its product was uninstalled.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/client-go/discovery/discovery_client.go
    sample: 'unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: the server is currently unable to handle the request'
  - id: controller-manager-cloud-provider
    phrases: ['cloud provider could not be initialized: unknown cloud provider']
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: The controller manager cannot start the cloud provider that it was given.
    advice: Kubernetes no longer has built-in cloud providers. Set cloud-provider to external in controllerManager.extraArgs and kubeletExtraArgs, in ${kubeadmSettings}, and install the provider's own controller.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/cloud-provider/plugins.go
    sample: 'error building controller context: cloud provider could not be initialized: unknown cloud provider "vsphere"'
  - id: controller-manager-unknown-controller
    phrases: [is not in the list of known controllers]
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: The controller manager's --controllers names one that this version lacks.
    advice: Remove that name from controllers in controllerManager.extraArgs, in ${kubeadmSettings}, and keep bootstrapsigner and tokencleaner.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/controller-manager/options/generic.go
    sample: '"foo" is not in the list of known controllers'
  - id: static-pod-keeps-crashing
    phrases: [with CrashLoopBackOff]
    regex: for \\*"(?P<name>etcd|kube-apiserver|kube-controller-manager|kube-scheduler)\\*" with CrashLoopBackOff.*back-off [25]m
    nature: transient
    patience: 1m
    pattern: control-plane-pod-crashing
    meaning: ${name} keeps crashing.
    advice: 'On the node, `crictl logs` of the exited ${name} container ends with the cause. After an upgrade it is usually a removed flag or feature gate, or a missing file: correct its extraArgs or extraVolumes, in ${kubeadmSettings}.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kuberuntime/kuberuntime_manager.go
    sample: 'failed to "StartContainer" for "kube-apiserver" with CrashLoopBackOff: "back-off 5m0s restarting failed container=kube-apiserver"'
  - id: static-pod-restarts
    phrases: [with CrashLoopBackOff]
    regex: for \\*"(?P<name>etcd|kube-apiserver|kube-controller-manager|kube-scheduler)\\*" with CrashLoopBackOff(?!.*back-off [25]m)
    nature: transient
    patience: 5m
    pattern: control-plane-pod-crashing
    meaning: ${name} keeps crashing.
    advice: 'A few restarts are normal while etcd joins. If they go on, `crictl logs` of the exited ${name} container ends with the cause, often a removed flag: correct its extraArgs or extraVolumes, in ${kubeadmSettings}.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kuberuntime/kuberuntime_manager.go
    sample: 'failed to "StartContainer" for "kube-apiserver" with CrashLoopBackOff: "back-off 20s restarting failed container=kube-apiserver"'
