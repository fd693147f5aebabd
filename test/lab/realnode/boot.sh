# The node's PID 1. NODE_DIR is its folder, and NODE_NAME and NODE_LABELS describe it.

# With -n, mount keeps no record in the host's /run.
bind() { mount -n --bind "$1" "$2"; }
read_only() { mount -n -o remount,bind,ro "$1"; }

mount -n --make-rprivate /
mount -n -t proc proc /proc
busybox hostname "$NODE_NAME"
busybox ip link set lo up
busybox ip address add 10.99.0.1/32 dev lo

# The only writable places. /var/lib and /var/log are the node's disk.
bind "$NODE_DIR" "$NODE_DIR"
cd "$NODE_DIR"
mount -n -t tmpfs tmpfs /run
mount -n -t tmpfs tmpfs /dev/shm
mkdir /run/shared
bind shared /run/shared
bind disk/lib /var/lib
bind disk/log /var/log

# Hide the host's kernel log and every cgroup but the node's own.
bind /dev/null /dev/kmsg
umount -n --recursive /sys/fs/cgroup
mount -n -t sysfs -o ro sysfs /sys
mount -n -t cgroup2 cgroup2 /sys/fs/cgroup

# The kubelet insists on these values. It gets to see them, and can set none.
bind /proc/sys /proc/sys
read_only /proc/sys
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
	kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
	file=$(mktemp -p /run)
	echo "${setting#*=}" >"$file"
	bind "$file" "/proc/sys/${setting%=*}"
done
bind boot-id /proc/sys/kernel/random/boot_id

read_only /
mount -n --make-rshared /

mkdir /run/cni
echo '{"cniVersion": "0.3.1", "name": "lab", "plugins": [{"type": "loopback"}]}' >/run/cni/lab.conflist
containerd --config "$NODE_DIR/containerd.toml" &
containerd=$!
until ctr --namespace k8s.io images import image.tar; do
	kill -0 "$containerd"
	sleep 0.2
done
[ -z "$NODE_IMAGE" ] || ctr --namespace k8s.io images import "$NODE_IMAGE"
kubelet --config "$NODE_DIR/kubelet.yaml" --kubeconfig "$NODE_KUBECONFIG" --node-ip 10.99.0.1 \
	--node-labels "$NODE_LABELS" --provider-id "$NODE_PROVIDER_ID" &
wait $!
