#!/bin/sh
# The first process of a node, already in its own namespaces. It mounts the root, and becomes systemd.
# usage: boot.sh FOLDER DEBIAN IMAGES PROGRAM...
set -eu
folder=$1 debian=$2 images=$3
shift 3
root=$folder/root

bind_read_only() {
    [ -e "$2" ] || touch "$2"
    mount --bind -o ro "$1" "$2"
}

mkdir -p "$root" "$folder/work"
mount -t overlay -o "lowerdir=$debian,upperdir=$folder/files,workdir=$folder/work" overlay "$root"
cd "$root"
mkdir -p proc sys dev run tmp opt/images usr/local/bin old
# containerd's snapshots are overlays, and cannot sit on one.
mkdir -p "$folder/var/log" "$folder/var/tmp"
ln -s /run "$folder/var/run"
mount --bind "$folder/var" var
bind_read_only "$images" opt/images
for program; do bind_read_only "$program" "usr/local/bin/${program##*/}"; done
mount -t tmpfs -o mode=755 tmpfs run

mount -t tmpfs -o mode=755 tmpfs dev
for device in null zero full random urandom tty; do
    touch dev/$device
    mount --bind /dev/$device dev/$device
done
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=0666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
# The kubelet reads the kernel's log. It gets a silent one, which kmsg.service holds open.
mkfifo dev/kmsg

# Only the sysctls of the node's own network can be written.
mount -t proc proc proc
mount --bind proc/sys/net proc/sys/net
mount --rbind proc/sys proc/sys
mount -o remount,bind,ro proc/sys
# The kubelet sets these unless they already have its values.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p "$folder")
    echo "${setting#*=}" > "$file"
    bind_read_only "$file" "proc/sys/${setting%=*}"
done

# Mounted in the node's cgroup namespace, each hierarchy shows only the node's own part.
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
while IFS=: read -r _ controllers _; do
    name=${controllers#name=}
    [ -d "/sys/fs/cgroup/${name:=unified}" ] || continue
    mkdir "sys/fs/cgroup/$name"
    if [ "$name" = unified ]; then
        mount -t cgroup2 cgroup2 sys/fs/cgroup/unified
    else
        mount -t cgroup -o "$controllers" cgroup "sys/fs/cgroup/$name"
    fi
done < /proc/self/cgroup

pivot_root . old
umount --lazy old
mount --make-rshared /
hostname "$(cat /etc/hostname)"
# These would reach past the namespaces: modules, the clock, devices and the kernel's log.
exec setpriv --bounding-set=-sys_module,-sys_time,-sys_rawio,-sys_boot,-syslog \
    env -i container=lab /lib/systemd/systemd --unit=node.target
