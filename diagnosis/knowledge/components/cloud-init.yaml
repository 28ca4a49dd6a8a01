schemaVersion: 1
component: cloud-init
tracker: https://github.com/canonical/cloud-init/issues
entries:
  - id: cloud-init-no-data
    phrases: [Datasource DataSourceNone, Used fallback datasource]
    nature: permanent
    pattern: node-never-joined
    meaning: cloud-init got no bootstrap data.
    advice: Use a node image whose datasource_list has this platform's datasource (VMware on vSphere), and that was sealed with `cloud-init clean`, in ${machineSettings}. On vSphere, remove the template's vApp options if they make it choose OVF.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/config/cc_final_message.py
    sample: Cloud-init v. 23.1 finished at Mon, 01 Jun 2026 11:50:01 +0000. Datasource DataSourceNone.  Up 25.10 seconds
  - id: cloud-init-no-datasource
    phrases: [No instance datasource found]
    endedBy: this node has joined the cluster
    nature: transient
    pattern: node-never-joined
    meaning: cloud-init found no source of bootstrap data.
    advice: Use a node image whose datasource_list has this platform's datasource, in ${machineSettings}. Where the data comes from a metadata service, open the node's route to it.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/cmd/main.py
    sample: 'main.py[WARNING]: No instance datasource found! Likely bad things to come!'
  - id: cloud-init-bad-yaml
    phrases: [Failed at merging in cloud config part]
    endedBy: this node has joined the cluster
    nature: permanent
    pattern: node-never-joined
    meaning: cloud-init skips bootstrap data that is empty or not valid YAML.
    advice: Correct the quoting or indentation of the files, users or commands last changed in ${kubeadmSettings}. `cloud-init schema --system` on the node names the line.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/handlers/cloud_config.py
    sample: 'Failed at merging in cloud config part from part-001: empty cloud config'
  - id: cloud-init-wrong-format
    phrases: [Unhandled non-multipart]
    regex: ignition
    nature: permanent
    pattern: node-never-joined
    meaning: The node runs cloud-init, but its bootstrap data is for Ignition.
    advice: Set format to cloud-config, in ${kubeadmSettings}, or use an image that runs Ignition.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/handlers/__init__.py
    sample: 'Unhandled non-multipart (text/x-not-multipart) userdata: ''b''{"ignition":{"config":{}''...'''
  - id: cloud-init-template
    phrases: [Ignoring jinja template for]
    nature: permanent
    pattern: node-never-joined
    meaning: cloud-init skips bootstrap data whose template it cannot fill in.
    advice: In ${kubeadmSettings}, use only variables that `cloud-init query --all` shows on this image, and wrap other double braces in {% raw %} and {% endraw %}.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/handlers/jinja_template.py
    sample: 'jinja_template.py[WARNING]: Ignoring jinja template for part-001: ''dict object'' has no attribute ''meta_data'''
  - id: cloud-init-script-failed
    phrases: [Failed to run module scripts-user, Failed to run module scripts_user, Running module scripts-user, Running module scripts_user (<, Failed running /var/lib/cloud/instance/scripts/runcmd]
    regex: failed
    general: true
    endedBy: this node has joined the cluster
    nature: transient
    patience: 1m
    pattern: node-never-joined
    meaning: A bootstrap command failed, and cloud-init does not run it again.
    advice: The lines before it in /var/log/cloud-init-output.log show whether it was kubeadm or one of your own commands. Correct that in ${kubeadmSettings}, then replace ${machine}.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/config/cc_scripts_user.py
    sample: 'cc_scripts_user.py[WARNING]: Failed to run module scripts-user (scripts in /var/lib/cloud/instance/scripts)'
  - id: cloud-init-no-kubeadm
    phrases: ['kubeadm: not found', 'kubeadm: command not found']
    nature: permanent
    pattern: node-never-joined
    meaning: The node image has no kubeadm.
    advice: Use an image built for Cluster API at this Kubernetes version, in ${machineSettings}. If preKubeadmCommands installs kubeadm, make that step work.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/config/cc_runcmd.py
    sample: '/var/lib/cloud/instance/scripts/runcmd: 5: kubeadm: not found'
  - id: cloud-init-write-files
    phrases: [Running module write-files, Running module write_files]
    regex: \) failed
    nature: permanent
    pattern: node-never-joined
    meaning: cloud-init could not write one of the bootstrap files.
    advice: Correct the path, owner or encoding under files, in ${kubeadmSettings}. The owner must exist in the image, and the path must be writable.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/config/cc_write_files.py
    sample: 'util.py[WARNING]: Running module write_files (<module ''cloudinit.config.cc_write_files''>) failed'
  - id: cloud-init-disk-setup
    phrases: [Failed during filesystem operation, Failed partitioning operation]
    endedBy: this node has joined the cluster
    nature: transient
    pattern: node-never-joined
    meaning: cloud-init could not partition or format a disk.
    advice: Make the devices under diskSetup and mounts, in ${kubeadmSettings}, match the disks in ${machineSettings}.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/config/cc_disk_setup.py
    sample: 'util.py[WARNING]: Failed during filesystem operation'
  - id: cloud-init-packages
    phrases: [Failure when attempting to install packages, Could not get lock /var/lib/dpkg/lock]
    endedBy: this node has joined the cluster
    nature: transient
    pattern: node-never-joined
    meaning: The node could not install packages at boot.
    advice: Put the packages in the node image. Otherwise give the node a route or proxy to the package mirror, and turn off unattended upgrades, which hold the lock.
    source: https://github.com/canonical/cloud-init/blob/25.1/cloudinit/config/cc_package_update_upgrade_install.py
    sample: 'Failure when attempting to install packages: [''nfs-common'']'
  - id: ignition-config-refused
    phrases: [unsupported config version, config is not valid]
    regex: ignition|failed to (fetch|acquire) config
    nature: permanent
    pattern: node-never-joined
    meaning: Ignition refuses the node's bootstrap data.
    advice: Set format to ignition and correct ignition.containerLinuxConfig, in ${kubeadmSettings}. The image's Ignition must read that configuration version.
    source: https://github.com/coreos/ignition/blob/v2.20.0/config/shared/errors/errors.go
    sample: 'ignition[612]: failed to fetch config: unsupported config version'
  - id: ignition-failed
    phrases: ['Ignition failed:']
    nature: permanent
    pattern: node-never-joined
    meaning: Ignition failed, so the node stops in its emergency shell.
    advice: 'Correct the file, disk or unit that it names, in ${kubeadmSettings}. On Flatcar, /usr is read-only: write to /etc or /opt.'
    source: https://github.com/coreos/ignition/blob/v2.20.0/internal/main.go
    sample: 'ignition[612]: Ignition failed: failed to create files: mkdir /sysroot/usr/local/bin: read-only file system'
