schemaVersion: 1
component: cluster-api-provider-openstack
tracker: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/issues
provider: infrastructure-openstack
needs: [OpenStack]
entries:
  - id: openstack-image-not-matched
    phrases: [images were found with the given image filter]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The image filter matches no image, or more than one.
    advice: Upload or share the image with this project, or set image.id to one image, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/blob/v0.14.7/pkg/cloud/services/compute/instance.go
    sample: 'no images were found with the given image filter: name=ubuntu-2404, tags=[]'
  - id: openstack-flavor-missing
    phrases: [no flavors were found]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The flavor does not exist for this project.
    advice: Set flavor to one that `openstack flavor list` shows, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/blob/v0.14.7/pkg/cloud/services/compute/instance.go
    sample: no flavors were found
  - id: openstack-login-fails
    phrases: [providerClient authentication err]
    nature: transient
    patience: 2m
    pattern: infrastructure-not-ready
    meaning: The provider cannot log in to OpenStack.
    advice: Correct the credentials, auth_url or CA in the clouds.yaml Secret that identityRef names, and check that Keystone answers. Application credentials can expire.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/blob/v0.14.7/pkg/scope/provider.go
    sample: providerClient authentication err
  - id: openstack-quota
    phrases: [Quota exceeded for]
    nature: transient
    patience: 2m
    pattern: infrastructure-not-ready
    meaning: The OpenStack project's quota is used up.
    advice: 'Ask the cloud''s owner to raise that quota, or free some: a rollout needs room for each surge Machine. Then have any new Machine whose server is in ERROR replaced.'
    source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/issues/3375
    sample: Quota exceeded for
  - id: openstack-server-error
    reasons: [InstanceStateError]
    nature: transient
    patience: 1m
    pattern: infrastructure-not-ready
    meaning: The OpenStack server is in the state ERROR.
    advice: Get Nova's reason with `openstack server show NAME -c fault`, often quota or no valid host, and send it to the cloud's owner. Then have the new Machine replaced.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/blob/v0.14.7/controllers/openstackmachine_controller.go
    sample: InstanceStateError
  - id: openstack-server-deleted
    reasons: [InstanceDeleted]
    nature: transient
    meaning: The OpenStack server was deleted outside Cluster API.
    advice: Have the Machine replaced. For a control plane Machine, first check that the other etcd members are a healthy majority.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/blob/v0.14.7/controllers/openstackmachine_controller.go
    sample: InstanceDeleted
  - id: openstack-server-not-created
    reasons: [InstanceCreateFailed]
    nature: transient
    patience: 1m
    pattern: infrastructure-not-ready
    meaning: The provider could not create the OpenStack server, and does not retry.
    advice: Check the project's quota, and the image, flavor, key pair and volume type. Then have the new Machine replaced.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/blob/v0.14.7/controllers/openstackserver_controller.go
    sample: InstanceCreateFailed
