schemaVersion: 1
component: general
entries:
  - id: clock-behind
    phrases: [certificate has expired or is not yet valid]
    regex: is before
    endedBy: this node has joined the cluster
    nature: transient
    patience: 2m
    pattern: node-never-joined
    meaning: A certificate is not valid yet, so a clock is wrong.
    advice: Compare `date -u` on the node and on the management cluster. Give the nodes reachable NTP servers, in ${kubeadmSettings}, and correct the clock of the host that the VM runs on.
    source: https://github.com/golang/go/blob/go1.24.0/src/crypto/x509/verify.go
    sample: 'x509: certificate has expired or is not yet valid: current time 2026-01-01T00:00:00Z is before 2026-01-01T02:00:00Z'
  - id: certificate-expired
    phrases: [certificate has expired]
    regex: ^(?!.*(?:is before|pull|failed to resolve reference|webhook|vcenter|/sdk|unable to authenticate the request|TLS handshake error|rejected connection))
    nature: permanent
    pattern: certificate-expired
    meaning: A certificate has expired.
    advice: If it is the control plane's, run `kubeadm certs renew all` on each control plane node, and restart its static pods. For another server, ask its owner to renew it. If the message's current time is wrong, correct NTP instead.
    source: https://github.com/golang/go/blob/go1.24.0/src/crypto/x509/verify.go
    sample: 'Unable to connect to the server: x509: certificate has expired or is not yet valid: current time 2022-07-26T12:24:15-04:00 is after 2022-07-15T15:01:07Z'
  - id: certificate-untrusted
    phrases: [certificate signed by unknown authority]
    general: true
    nature: transient
    meaning: The client does not trust the CA of the server's certificate.
    advice: 'Give the client the server''s current CA. If the CA has not changed, a proxy or another server answers at that address: add it to NO_PROXY, or end the address conflict.'
    source: https://github.com/golang/go/blob/go1.24.0/src/crypto/x509/verify.go
    sample: 'tls: failed to verify certificate: x509: certificate signed by unknown authority'
  - id: certificate-wrong-name
    phrases: ['x509: certificate is valid for', doesn't contain any IP SANs, certificate is not valid for any names, relies on legacy Common Name]
    general: true
    nature: transient
    meaning: The server's certificate does not have the name or address that the client uses.
    advice: Use a name that the certificate has, or issue it again with this one. For the API server, add it to apiServer.certSANs, in ${kubeadmSettings}.
    source: https://github.com/golang/go/blob/go1.24.0/src/crypto/x509/verify.go
    sample: 'x509: certificate is valid for 10.96.0.1, 192.0.2.11, not 192.0.2.10'
  - id: certificate-refused
    phrases: ['remote error: tls:']
    general: true
    nature: transient
    meaning: The other side refuses this one's certificate or TLS settings.
    advice: Renew that certificate from a CA that the other side trusts. Both must share a TLS version and cipher.
    source: https://github.com/golang/go/blob/go1.24.0/src/crypto/tls/alert.go
    sample: 'remote error: tls: unknown certificate authority'
  - id: connection-refused
    phrases: [connection refused]
    regex: ^(?!.*proxyconnect)
    general: true
    nature: transient
    meaning: The host answers, but nothing listens on that port.
    advice: It is brief while a server starts. If it lasts, start the program that serves that port, or give the Service or load balancer a healthy backend.
    source: https://github.com/golang/go/blob/go1.24.0/src/net/dial.go
    sample: 'dial tcp 192.0.2.10:6443: connect: connection refused'
  - id: port-in-use
    phrases: ['bind: address already in use']
    nature: transient
    meaning: Another program on the node holds the port that this one listens on.
    advice: Find it with `ss -ltnp` on ${node}, and stop it or give one of them another port. A Service's nodePort can hold a port too.
    source: https://github.com/golang/go/blob/go1.24.0/src/syscall/zerrors_linux_amd64.go
    sample: 'listen tcp :10260: bind: address already in use'
  - id: no-route
    phrases: [no route to host, network is unreachable]
    general: true
    nature: transient
    meaning: No machine answers at that address, or there is no route to it.
    advice: Power on the machine that should have the address, or restore the load balancer or kube-vip that holds it. Otherwise ask the network team for the route.
    source: https://github.com/golang/go/blob/go1.24.0/src/net/dial.go
    sample: 'dial tcp 192.0.2.10:6443: connect: no route to host'
  - id: connection-timeout
    phrases: [i/o timeout, connection timed out, request canceled while waiting for connection]
    regex: ^(?!.*(lookup |proxyconnect))
    general: true
    nature: transient
    meaning: A connection gets no answer.
    advice: Check that the server is up, and ask the network team to allow that address and port from the client's network.
    source: https://github.com/golang/go/blob/go1.24.0/src/net/net.go
    sample: 'dial tcp 192.0.2.10:6443: i/o timeout'
  - id: tls-handshake-timeout
    phrases: [TLS handshake timeout]
    general: true
    nature: transient
    meaning: The server accepts the connection, but does not finish the TLS handshake.
    advice: Relieve the server if it is overloaded. Otherwise ask the network team about the MTU on that path, and about the load balancer's backends.
    source: https://github.com/golang/go/blob/go1.24.0/src/net/http/transport.go
    sample: 'net/http: TLS handshake timeout'
  - id: connection-dropped
    phrases: [connection reset by peer, 'http2: client connection lost', broken pipe]
    general: true
    nature: transient
    meaning: The other side dropped the connection.
    advice: It is brief when a server restarts or an address moves. If it recurs, stop that server's restarts, or ask the network team about the firewall or load balancer in between.
    source: https://github.com/golang/go/blob/go1.24.0/src/net/net.go
    sample: 'read tcp 192.0.2.4:4100->192.0.2.10:6443: read: connection reset by peer'
  - id: deadline-exceeded
    phrases: [deadline exceeded, Client.Timeout exceeded]
    general: true
    nature: transient
    meaning: A request got no answer in time.
    advice: Check that the server that it names is up and not overloaded, and ask the network team whether a firewall drops the traffic to it.
    source: https://github.com/golang/go/blob/go1.24.0/src/context/context.go
    sample: context deadline exceeded
  - id: name-unresolved
    phrases: [no such host, server misbehaving, Temporary failure in name resolution, ':53: i/o timeout', ':53: read: connection refused']
    general: true
    nature: transient
    meaning: DNS does not resolve the name.
    advice: Restore the name's DNS record, or give the client nameservers that it can reach. For a pod, get CoreDNS running.
    source: https://github.com/golang/go/blob/go1.24.0/src/net/net.go
    sample: 'dial tcp: lookup api.example.com on 10.96.0.10:53: no such host'
  - id: proxy-fails
    phrases: [proxyconnect tcp, Proxy Authentication Required]
    general: true
    nature: transient
    meaning: The request goes to a proxy, which does not pass it.
    advice: Add the server's name or address to the client's NO_PROXY if it is internal. Otherwise correct HTTPS_PROXY and its password.
    source: https://github.com/golang/go/blob/go1.24.0/src/net/http/transport.go
    sample: 'proxyconnect tcp: dial tcp 192.0.2.8:3128: connect: connection refused'
  - id: unauthorized
    phrases: [': Unauthorized', (Unauthorized), the server has asked for the client to provide credentials]
    general: true
    nature: transient
    meaning: The server does not accept the client's credentials.
    advice: Renew the client's token, certificate or password, and restart it so that it reads the new one. If they are new, check NTP on both sides.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/endpoints/filters/authentication.go
    sample: 'failed to list *v1.Node: Unauthorized'
  - id: forbidden
    phrases: ['is forbidden: User']
    regex: User \\*"(?P<user>[^"\\]+)\\*" cannot (?P<verb>\w+) resource \\*"(?P<resource>[^"\\]+)
    general: true
    nature: transient
    meaning: RBAC does not let ${user} ${verb} ${resource}.
    advice: Bind ${user} to a role that may ${verb} ${resource}. For a controller, apply its release's RBAC manifests again.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/endpoints/handlers/responsewriters/errors.go
    sample: 'secrets is forbidden: User "system:serviceaccount:capi-system:capi-manager" cannot list resource "secrets" in API group ""'
  - id: quota-exceeded
    phrases: ['exceeded quota:']
    regex: 'exceeded quota: (?P<quota>[\w.-]+)'
    nature: transient
    patience: 2m
    meaning: The ResourceQuota ${quota} has no room for the request.
    advice: Ask the namespace's owner to raise the quota ${quota}, or free what it counts. A rollout needs room for one more Machine or pod than usual.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/admission/plugin/resourcequota/controller.go
    sample: 'pods "agent-x" is forbidden: exceeded quota: compute, requested: cpu=2, used: cpu=8, limited: cpu=8'
  - id: field-immutable
    phrases: [field is immutable]
    general: true
    nature: transient
    meaning: The request changes a field that is fixed once the object exists.
    advice: Put the field's earlier value back, or create an object with a new name and refer to that.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/apimachinery/pkg/api/validation/objectmeta.go
    sample: 'Deployment.apps "agent" is invalid: spec.selector: Invalid value: field is immutable'
  - id: write-conflict
    phrases: [the object has been modified; please apply your changes]
    nature: normal
    meaning: Two writers changed an object at once, and the loser tries again.
    advice: Nothing is needed. If it never ends for one object, stop the second writer, such as a GitOps tool, from setting the same fields.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/registry/generic/registry/store.go
    sample: 'Operation cannot be fulfilled on machines.cluster.x-k8s.io "shop": the object has been modified; please apply your changes to the latest version and try again'
  - id: kind-not-served
    phrases: [no matches for kind]
    regex: no matches for kind \\*"(?P<kind>\w+)
    general: true
    nature: transient
    meaning: The API server does not serve ${kind} at that API version.
    advice: Install the CRD of ${kind}, or move the manifest or controller that uses it to an apiVersion that `kubectl api-resources` lists.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/apimachinery/pkg/api/meta/errors.go
    sample: no matches for kind "PodSecurityPolicy" in version "policy/v1beta1"
  - id: namespace-terminating
    phrases: [because it is being terminated]
    general: true
    nature: transient
    meaning: The namespace is being deleted, so nothing can be created in it.
    advice: A namespace's deletion cannot be undone. Save what you need from it, and create it again once it is gone.
    source: https://github.com/kubernetes/apiserver/blob/v0.34.3/pkg/admission/plugin/namespace/lifecycle/admission.go
    sample: unable to create new content in namespace retail because it is being terminated
  - id: leader-election-lost
    phrases: [leader election lost, leaderelection lost, failed to renew lease]
    general: true
    nature: transient
    meaning: A controller could not renew its Lease in time, and restarts.
    advice: Once is normal when etcd's members change. If it recurs, give that cluster's etcd faster disks, or raise the controller's leader election timeouts.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/client-go/tools/leaderelection/leaderelection.go
    sample: '"problem running manager" err="leader election lost"'
  - id: disk-full
    phrases: [no space left on device]
    nature: transient
    patience: 2m
    meaning: A disk is full.
    advice: Free space on it, on a node with `crictl rmi --prune` and by trimming /var/log. Give new nodes a larger disk, in ${machineSettings}. If the message is about inotify, raise fs.inotify.max_user_watches instead.
    source: https://github.com/golang/go/blob/go1.24.0/src/syscall/zerrors_linux_amd64.go
    sample: 'write /var/lib/containerd/tmp: no space left on device'
  - id: disk-read-only
    phrases: [read-only file system, input/output error]
    general: true
    nature: transient
    meaning: A file system cannot be written, by design or after a storage failure.
    advice: If the path should be writable, ask the storage team about an outage, then restart the node. Otherwise write to another path.
    source: https://github.com/golang/go/blob/go1.24.0/src/syscall/zerrors_linux_amd64.go
    sample: 'open /var/lib/kubelet/pods/x: read-only file system'
  - id: too-many-files
    phrases: [too many open files]
    general: true
    nature: transient
    meaning: A program has reached its limit of open files or inotify instances.
    advice: Raise fs.inotify.max_user_instances and the service's LimitNOFILE on the node, and for new nodes in ${kubeadmSettings}.
    source: https://github.com/golang/go/blob/go1.24.0/src/syscall/zerrors_linux_amd64.go
    sample: 'inotify_init: too many open files'
