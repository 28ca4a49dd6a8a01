schemaVersion: 1
component: containerd
tracker: https://github.com/containerd/containerd/issues
entries:
  - id: image-registry-untrusted
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: unknown authority|certificate is valid for|certificate is not valid for|contain any IP SANs
    nature: transient
    patience: 1m
    meaning: The node does not trust the registry's certificate.
    advice: Add the registry's current CA to the nodes' trusted certificates, in ${kubeadmSettings}, and use a registry name that its certificate has. A proxy that inspects TLS needs its CA there too.
    source: https://github.com/containerd/containerd/blob/v2.1.4/client/pull.go
    sample: 'Failed to pull image "registry.example.com/antrea:v2": tls: failed to verify certificate: x509: certificate signed by unknown authority'
  - id: image-registry-certificate-expired
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: certificate has expired(?!.*is before)
    nature: transient
    patience: 1m
    meaning: The registry's certificate has expired.
    advice: Ask the registry's owner to renew it. If the CA changes too, add the new one in ${kubeadmSettings}.
    source: https://github.com/containerd/containerd/blob/v2.1.4/client/pull.go
    sample: 'Failed to pull image "registry.example.com/antrea:v2": x509: certificate has expired or is not yet valid: current time 2026-01-02T00:00:00Z is after 2026-01-01T00:00:00Z'
  - id: image-registry-login
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: 'pull access denied|401 Unauthorized|403 Forbidden|no basic auth|unauthorized:'
    nature: transient
    patience: 1m
    meaning: The registry refuses the node's credentials, or has no such repository.
    advice: Check the image's name. Then renew the registry credentials in the pod's imagePullSecret, or for static pods and the pause image in containerd's configuration, in ${kubeadmSettings}.
    source: https://github.com/containerd/containerd/blob/v2.1.4/core/remotes/docker/resolver.go
    sample: 'failed to resolve reference "registry.example.com/antrea:v2": pull access denied, repository does not exist or may require authorization'
  - id: image-missing
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: '^(?!.*(no match for platform|content digest|does not exist: not|sandbox image)).*(: not found|manifest unknown|404 Not Found)'
    nature: transient
    patience: 1m
    meaning: The registry does not have that image or tag.
    advice: Copy this release's images to the registry, or correct the image's name. For a control plane image that is imageRepository or imageTag, in ${kubeadmSettings}.
    source: https://github.com/containerd/containerd/blob/v2.1.4/client/pull.go
    sample: 'failed to pull and unpack image "registry.example.com/etcd:3.5.21-0": failed to resolve reference "registry.example.com/etcd:3.5.21-0": registry.example.com/etcd:3.5.21-0: not found'
  - id: image-rate-limit
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: 429 Too Many|toomanyrequests
    nature: transient
    meaning: The registry limits how many images this address may pull.
    advice: Give containerd a registry mirror or credentials, in ${kubeadmSettings}, or wait until the limit resets.
    source: https://github.com/containerd/containerd/blob/v2.1.4/core/remotes/errors/errors.go
    sample: 'failed to pull and unpack image "docker.io/calico/node:v3": 429 Too Many Requests'
  - id: image-registry-unresolved
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: lookup (?P<host>[\w.-]+)
    nature: transient
    meaning: The node cannot resolve ${host} to pull an image.
    advice: Restore the DNS record of ${host}, or give the node working nameservers by DHCP or in ${machineSettings}. With no internet access, point the image at your own registry.
    source: https://github.com/containerd/containerd/blob/v2.1.4/client/pull.go
    sample: 'failed to resolve reference "registry.example.com/pause:3.10": dial tcp: lookup registry.example.com: no such host'
  - id: image-proxy
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: ^(?!.*lookup ).*(proxyconnect|Proxy Authentication Required)
    nature: transient
    meaning: The node's proxy does not pass image pulls.
    advice: Correct HTTPS_PROXY and its password for containerd, or add an internal registry to NO_PROXY, in ${kubeadmSettings}.
    source: https://github.com/containerd/containerd/blob/v2.1.4/client/pull.go
    sample: 'failed to resolve reference "registry.example.com/pause:3.10": proxyconnect tcp: dial tcp 192.0.2.8:3128: i/o timeout'
  - id: image-registry-unreachable
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: ^(?!.*(lookup |proxyconnect|127\.0\.0\.1:5000|\[::1\]:5000)).*(i/o timeout|connection refused|no route to host|network is unreachable|connection reset|handshake timeout|50[0234] [A-Z])
    nature: transient
    meaning: The node cannot reach the registry, or the registry fails.
    advice: Ask the registry's owner whether it is up, and the network team to open the route to it from the node's network. If a proxy is needed, set it for containerd, in ${kubeadmSettings}.
    source: https://github.com/containerd/containerd/blob/v2.1.4/client/pull.go
    sample: 'failed to resolve reference "registry.example.com/pause:3.10": dial tcp 192.0.2.7:443: i/o timeout'
  - id: image-local-registry
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: '(127\.0\.0\.1|\[::1\]):5000: connect'
    nature: transient
    meaning: The image is not on the node, and no registry answers at localhost:5000.
    advice: Such images come with the node image. Use the tag that `crictl images` lists on the node, or import the image with `ctr -n k8s.io images import`. If the node has a local registry pod, get it running.
    source: https://github.com/containerd/containerd/blob/v2.1.4/client/pull.go
    sample: 'failed to resolve reference "localhost:5000/vmware.io/pause:3.9": dial tcp 127.0.0.1:5000: connect: connection refused'
  - id: image-registry-plain-http
    phrases: [failed to pull image, failed to pull and unpack image, failed to resolve reference]
    regex: server gave HTTP response to HTTPS client
    nature: transient
    patience: 1m
    meaning: The registry serves HTTP, and the node expects HTTPS.
    advice: Serve the registry over TLS, or give its http:// address in containerd's hosts.toml, in ${kubeadmSettings}.
    source: https://github.com/containerd/containerd/blob/v2.1.4/client/pull.go
    sample: 'failed to resolve reference "192.0.2.7:5000/pause:3.10": http: server gave HTTP response to HTTPS client'
  - id: image-wrong-platform
    phrases: [no match for platform in manifest]
    nature: transient
    patience: 1m
    meaning: The image has no build for this node's architecture or OS.
    advice: Copy the image to the registry with all its platforms, or keep the pod off these nodes with a nodeSelector.
    source: https://github.com/containerd/containerd/blob/v2.1.4/core/images/image.go
    sample: 'no match for platform in manifest: not found'
  - id: image-schema-1
    phrases: [is no longer supported since containerd]
    regex: media type
    nature: permanent
    meaning: The image has the Docker schema 1 format, which containerd 2 refuses.
    advice: Rebuild the image, or push it again with a current tool, and update the pod.
    source: https://github.com/containerd/containerd/blob/v2.1.4/client/pull.go
    sample: media type "application/vnd.docker.distribution.manifest.v1+prettyjws" is no longer supported since containerd v2.1
  - id: image-layer-damaged
    phrases: [unexpected commit digest, unexpected commit size, failed to extract layer]
    regex: ^(?!.*(no space left|context canceled))
    nature: transient
    meaning: An image layer is damaged, or the node cannot unpack it.
    advice: Remove the image with `crictl rmi` on ${node}. If other nodes fail too, push the image to the registry again.
    source: https://github.com/containerd/containerd/blob/v2.1.4/plugins/content/local/writer.go
    sample: 'failed commit on ref "layer-sha256:1a2b": unexpected commit digest sha256:3c4d, expected sha256:1a2b'
  - id: image-sandbox
    phrases: [failed to get sandbox image]
    regex: sandbox image \\*"(?P<image>[^"\\]+)
    nature: transient
    patience: 2m
    meaning: The node cannot pull the pause image ${image}, so no pod starts.
    advice: Make ${image} pullable without a pull secret, or set containerd's sandbox image to one that the node has, in ${kubeadmSettings}.
    source: https://github.com/containerd/containerd/blob/v2.1.4/internal/cri/server/podsandbox/sandbox_run.go
    sample: 'failed to get sandbox image "registry.example.com/pause:3.10": failed to pull image "registry.example.com/pause:3.10": not found'
  - id: image-pull-fails
    phrases: [Back-off pulling image, Failed to pull image, ImagePullBackOff, ErrImagePull]
    general: true
    nature: transient
    meaning: The node cannot pull an image.
    advice: '`crictl pull` of that image on the node gives the registry''s answer. Push the image if it is missing, or correct the registry''s CA, credentials or proxy, in ${kubeadmSettings}.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/images/image_manager.go
    sample: Back-off pulling image "registry.example.com/antrea:v2"
  - id: image-never-pulled
    phrases: [is not present with pull policy of Never]
    nature: transient
    patience: 1m
    meaning: The image is not on the node, and its pod forbids a pull.
    advice: Use a tag that `crictl images` lists on the node, import the image, or set imagePullPolicy to IfNotPresent.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/images/image_manager.go
    sample: Container image "pause:3.9" is not present with pull policy of Never
  - id: containerd-config-invalid
    phrases: [failed to load TOML, cannot be set when `config_path` is provided, 'invalid plugin config:']
    nature: permanent
    pattern: node-never-joined
    meaning: containerd refuses its configuration.
    advice: 'Correct what is written to /etc/containerd/config.toml, in ${kubeadmSettings}. It may have each table only once, and either registry mirrors or config_path. containerd 2 has new plugin names: `containerd config migrate` prints them.'
    source: https://github.com/containerd/containerd/blob/v2.1.4/cmd/containerd/server/config/config.go
    sample: 'containerd: failed to load TOML: /etc/containerd/config.toml: (212, 2): duplicated tables'
  - id: containerd-runtime-missing
    phrases: [no runtime for]
    regex: no runtime for \\*"(?P<handler>[^"\\]+)\\*" is configured
    nature: transient
    meaning: containerd has no runtime ${handler}, which the pod's RuntimeClass asks for.
    advice: Add ${handler} to containerd's configuration, in ${kubeadmSettings}, or get the DaemonSet that installs it running on this node.
    source: https://github.com/containerd/containerd/blob/v2.1.4/internal/cri/config/config.go
    sample: 'failed to get sandbox runtime: no runtime for "nvidia" is configured'
  - id: containerd-name-reserved
    phrases: [failed to reserve container name, failed to reserve sandbox name]
    nature: transient
    meaning: containerd is still busy with an earlier attempt to create this container.
    advice: It usually follows slow disks and ends by itself. If it lasts, run `systemctl restart containerd` on ${node}.
    source: https://github.com/containerd/containerd/blob/v2.1.4/internal/cri/server/container_create.go
    sample: 'failed to reserve container name "etcd_etcd-shop_kube-system_1a2b_0": name is reserved for "3c4d"'
  - id: containerd-start-fails
    phrases: [OCI runtime create failed]
    general: true
    nature: transient
    meaning: The runtime cannot start the container as its pod describes it.
    advice: Correct the command, mount or limit that the message names in the pod's template. If it runs on the old nodes, the new node image lacks that path or feature.
    source: https://github.com/containerd/containerd/blob/v2.1.4/cmd/containerd-shim-runc-v2/process/init.go
    sample: 'OCI runtime create failed: runc create failed: exec: "start": executable file not found in $PATH'
  - id: containerd-plugin-skipped
    phrases: [skip loading plugin, failed to load cni during init]
    nature: normal
    meaning: containerd starts without a part that it does not need yet.
    advice: Nothing is needed. The network configuration arrives with the CNI's pod.
    source: https://github.com/containerd/containerd/blob/v2.1.4/cmd/containerd/server/server.go
    sample: 'level=info msg="skip loading plugin \"io.containerd.snapshotter.v1.aufs\"..." error="aufs is not supported: skip plugin"'
