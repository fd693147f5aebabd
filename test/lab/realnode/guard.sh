# Runs before boot.sh, which would wreck the host anywhere but in namespaces of its own.
set -eu

refuse() {
	echo "refusing to boot: $1" >&2
	exit 1
}

[ "$$" -eq 1 ] || refuse "not PID 1"
for kind in mnt pid net uts ipc cgroup; do
	own=$(readlink "/proc/self/ns/$kind")
	case "${HOST_NAMESPACES-}" in
	*"$own"*) refuse "the $kind namespace is the host's" ;;
	*"$kind:["*) ;;
	*) refuse "the host's $kind namespace is unknown" ;;
	esac
done
