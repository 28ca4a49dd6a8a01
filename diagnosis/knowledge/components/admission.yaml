schemaVersion: 1
component: admission
tracker: https://github.com/kubernetes/kubernetes/issues
entries:
  - id: webhook-fails-open
    phrases: ['Failed calling webhook, failing open']
    regex: failing open
    nature: normal
    meaning: A webhook did not answer, and its failure policy let the request pass.
    advice: Nothing is needed, but requests may wait for its timeout.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/admission/plugin/webhook/mutating/dispatcher.go
    sample: 'Failed calling webhook, failing open check.example.com: failed calling webhook "check.example.com": no endpoints available for service "check"'
  - id: webhook-no-pod
    phrases: [no endpoints available for service]
    regex: ^(?!.*(?:failing open|Unhandled Error" err="failed call|upgrading connection|webhook \S+\.x-k8s\.io)).*failed calling webhook \\*"(?P<name>[^"\\]+)
    nature: transient
    patience: 2m
    pattern: webhook-blocks-pods
    meaning: The fail-closed webhook ${name} has no running pod.
    advice: Get the pods behind ${name} running. If they need the very pods that it blocks, have its owner exempt kube-system with a namespaceSelector, or set its failurePolicy to Ignore until the rollout ends.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/util/proxy/proxy.go
    sample: 'failed calling webhook "mutate.kyverno.svc-fail": failed to call webhook: Post "https://kyverno-svc.kyverno.svc:443/mutate?timeout=10s": no endpoints available for service "kyverno-svc"'
  - id: webhook-of-provider-down
    phrases: [failed calling webhook]
    regex: ^(?!.*(?:failing open|x509)).*failed calling webhook \\*"(?P<name>[^"\\]+\.x-k8s\.io).*//(?P<service>[\w-]+)\.(?P<space>[\w-]+)\.svc
    nature: transient
    meaning: The management cluster's webhook ${name} does not answer.
    advice: Get the controller behind the Service ${service} in ${space} running and Ready. If it is, open its webhook port (9443) from the management cluster's control plane nodes.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/util/webhook/error.go
    sample: 'failed calling webhook "default.machine.cluster.x-k8s.io": failed to call webhook: Post "https://capi-webhook-service.capi-system.svc:443/mutate": connection refused'
  - id: webhook-service-missing
    phrases: [failed calling webhook]
    regex: ^(?!.*(?:failing open|Unhandled Error" err="failed call|upgrading connection|x-k8s\.io)).*failed calling webhook \\*"(?P<name>[^"\\]+).*service \\*"(?P<service>[^"\\]+)\\*" not found
    nature: permanent
    meaning: The webhook ${name} points to the Service ${service}, which does not exist.
    advice: Reinstall the product that serves ${name}. If it was uninstalled on purpose, have its owner delete the webhook configuration.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/util/webhook/error.go
    sample: 'failed calling webhook "check.example.com": failed to call webhook: Post "https://check.policy.svc:443/": service "check" not found'
  - id: webhook-certificate-expired
    phrases: [certificate has expired]
    regex: ^(?!.*(?:is before|failing open|Unhandled Error" err="failed call)).*webhook \\*"(?P<name>[^"\\]+)
    nature: permanent
    pattern: certificate-expired
    meaning: The certificate of the webhook ${name} has expired.
    advice: Have cert-manager renew the webhook's Certificate (`cmctl renew`), or create the Certificate again if it is gone. Then restart the pods that serve ${name}.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/util/webhook/error.go
    sample: 'failed calling webhook "validation.vspherevm.infrastructure.x-k8s.io": x509: certificate has expired or is not yet valid: current time 2021-12-22T16:24:24Z is after 2021-12-13T03:35:12Z'
  - id: webhook-certificate-untrusted
    phrases: [failed calling webhook]
    regex: ^(?!.*(?:failing open|upgrading connection|has expired)).*failed calling webhook \\*"(?P<name>[^"\\]+).*x509
    nature: transient
    meaning: The API server does not trust the certificate of the webhook ${name}.
    advice: Restart the pods that serve ${name}, so that they load their current certificate. If that is not enough, restore cert-manager's cainjector, which writes the webhook's caBundle.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/util/webhook/error.go
    sample: 'failed calling webhook "check.example.com": failed to call webhook: tls: failed to verify certificate: x509: certificate signed by unknown authority'
  - id: webhook-no-answer
    phrases: [failed calling webhook]
    regex: ^(?!.*(?:failing open|upgrading connection|x509|no endpoints available|x-k8s\.io)).*failed calling webhook \\*"(?P<name>[^"\\]+)
    nature: transient
    meaning: The webhook ${name} does not answer.
    advice: Get the pods behind ${name} running, and open their port from the control plane nodes. If it blocks the CNI's or other system pods, have its owner exempt kube-system, or set its failurePolicy to Ignore until the rollout ends.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/util/webhook/error.go
    sample: 'Error creating: Internal error occurred: failed calling webhook "check.example.com": failed to call webhook: context deadline exceeded'
  - id: webhook-denies-pods
    phrases: [denied the request]
    regex: (Error creating|mirror pod).*admission webhook \\*"(?P<name>[^"\\]+)
    nature: transient
    patience: 1m
    pattern: webhook-blocks-pods
    meaning: The webhook ${name} denies the creation of pods.
    advice: Have the owner of ${name} exempt the system namespaces, such as kube-system, from the policy, with an exception or a namespaceSelector.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/admission/plugin/webhook/errors/statuserror.go
    sample: 'Error creating: admission webhook "validation.gatekeeper.sh" denied the request: privileged containers are not allowed'
  - id: webhook-denies
    phrases: [denied the request]
    regex: admission webhook \\*"(?P<name>[^"\\]+)
    general: true
    nature: transient
    meaning: The admission webhook ${name} denies the request.
    advice: Change the field that its message names. If the request is right, have the owner of ${name} exempt it.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/admission/plugin/webhook/errors/statuserror.go
    sample: 'admission webhook "check.example.com" denied the request: the label team is required'
  - id: policy-denies
    phrases: [denied request]
    regex: ^(?!.*(port.?forward|upgrading connection|connect to (the )?etcd)).*ValidatingAdmissionPolicy '(?P<name>[^']+)'
    nature: transient
    patience: 1m
    meaning: The admission policy ${name} denies the request.
    advice: Have the owner of ${name} exempt this namespace or user in its ValidatingAdmissionPolicyBinding, or set the binding's validationActions to Warn until the rollout ends.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/admission/plugin/policy/validating/dispatcher.go
    sample: 'pods "antrea-agent-p4n6v" is forbidden: ValidatingAdmissionPolicy ''no-host-network'' with binding ''all'' denied request: failed expression'
  - id: pod-security-denies
    phrases: ['is forbidden: violates PodSecurity']
    nature: transient
    patience: 1m
    meaning: Pod Security admission refuses the pod in its namespace.
    advice: For a system component, label its namespace pod-security.kubernetes.io/enforce=privileged. For an application, set the securityContext fields that the message lists.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/pod-security-admission/admission/admission.go
    sample: 'Error creating: pods "csi-node-x" is forbidden: violates PodSecurity "restricted:latest": host namespaces'
  - id: conversion-webhook-fails
    phrases: [conversion webhook for]
    regex: conversion webhook for \S+ Kind=(?P<kind>\w+)
    nature: transient
    patience: 2m
    meaning: The API server cannot convert ${kind} objects between API versions.
    advice: Get the controller that owns the ${kind} CRD running and Ready. After an x509 error, restart it and cert-manager's cainjector. If a provider upgrade stopped half way, run it again.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/conversion/webhook_converter.go
    sample: 'conversion webhook for cluster.x-k8s.io/v1beta1, Kind=Machine failed: Post "https://capi-webhook-service.capi-system.svc:443/convert": connection refused'
