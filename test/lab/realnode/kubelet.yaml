apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock

# No listeners.
enableServer: false
healthzPort: 0
authentication: {anonymous: {enabled: false}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}

# Leave the host alone.
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
protectKernelDefaults: true
oomScoreAdj: 0
makeIPTablesUtilChains: false
failSwapOn: false
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volumeplugins

# The host's memory and disk are no reason to evict.
localStorageCapacityIsolation: false
evictionHard: {memory.available: "0%"}
imageGCHighThresholdPercent: 100

# Often enough for a lab with a short node-monitor grace period.
nodeLeaseDurationSeconds: 4
nodeStatusUpdateFrequency: 2s
