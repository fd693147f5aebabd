package plan_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	f "github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
)

func mounts(source corev1.VolumeSource) f.PodOption {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.Volumes = append(t.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: source})
	}
}

func TestReadOnlyManyIsSharedOnlyAmongReaders(t *testing.T) {
	disk := func(mode corev1.PersistentVolumeAccessMode, cpus ...string) *f.Cluster {
		c := oneDisk(cpus...)
		claim := c.Snapshot().Claims[0]
		claim.Spec.AccessModes = append(claim.Spec.AccessModes, mode)
		return c
	}
	surge, writes := plan.DrainOptions{Surge: true}, f.Claim("data")
	reads := mounts(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data", ReadOnly: true}})
	surged := expect{verdict: "safe", rows: []string{"1 cart-0 surge n2"}}
	runDrains(t, map[string]drainCase{
		"a writer is not surged": {
			disk(corev1.ReadOnlyMany, "4", "4").Run(f.Deployment("cart", 1, writes), "n1"), surge,
			expect{verdict: "disruptive", codes: codes(result.SurgeRefused, result.Outage), rows: []string{"1 cart-0 evict n2"}},
		},
		"a reader is":               {disk(corev1.ReadOnlyMany, "4", "4").Run(f.Deployment("cart", 1, reads), "n1"), surge, surged},
		"as is one of many writers": {disk(corev1.ReadWriteMany, "4", "4").Run(f.Deployment("cart", 1, writes), "n1"), surge, surged},
		"writers cannot be parted": {
			cluster: disk(corev1.ReadOnlyMany, "2", "1", "1").Run(f.Deployment("web", 2, cpu("1"), writes), "n1", "n1"),
			want: expect{verdict: "probably harmful", codes: codes(result.NoRoom, result.Outage),
				says: []string{"cannot start: claim data attaches to one node"}},
		},
		"a disk that cannot be written has only readers": {
			cluster: f.With(oneDisk("4", "4"), func(c *f.Cluster) {
				c.Snapshot().Claims[0].Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}
			}).Run(f.Deployment("web", 2, writes), "n1", "n2"),
			want: expect{verdict: "safe"},
		},
		"a sibling that waits for the disk on another node may get it first": {
			cluster: disk(corev1.ReadWriteOnce, "4", "4", "8").Run(f.Deployment("web", 1, f.Claim("data")), "n1").
				Run(f.Deployment("rival", 1, f.Claim("data")), "n2").Edit("rival-0",
				func(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodPending} }),
			want: expect{verdict: "probably disruptive", codes: codes(result.Outage)},
		},
		"readers can": {
			cluster: disk(corev1.ReadOnlyMany, "4", "4").Run(f.Deployment("web", 2, reads), "n1", "n2"),
			want:    expect{verdict: "safe"},
		},
	})
}

func TestAPodWithAnInlineDiskIsNotSurged(t *testing.T) {
	for name, source := range map[string]corev1.VolumeSource{
		"iSCSI":    {ISCSI: &corev1.ISCSIVolumeSource{IQN: "disk"}},
		"RBD":      {RBD: &corev1.RBDVolumeSource{RBDImage: "disk"}},
		"FC":       {FC: &corev1.FCVolumeSource{}},
		"Cinder":   {Cinder: &corev1.CinderVolumeSource{VolumeID: "disk"}},
		"vSphere":  {VsphereVolume: &corev1.VsphereVirtualDiskVolumeSource{VolumePath: "disk"}},
		"Portworx": {PortworxVolume: &corev1.PortworxVolumeSource{VolumeID: "disk"}},
	} {
		t.Run(name, func(t *testing.T) {
			drainCase{
				nodes("4", "4").Run(f.Deployment("cart", 1, mounts(source)), "n1"), plan.DrainOptions{Surge: true},
				expect{
					verdict: "probably disruptive", codes: codes(result.SurgeRefused, result.Outage, result.NotModelled),
					says: []string{"volume data may be attached to only one node"},
				},
			}.plan(t)
		})
	}
}

func TestADiskStopsCountingTowardsTheAttachLimitWhenItsPodGoes(t *testing.T) {
	atLimit := func(attached string) *f.Cluster {
		disk, claim := f.ZonalDisk("data", "z1")
		other, otherClaim := f.ZonalDisk("other", "z1")
		drivers := &storagev1.CSINode{Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
			{Name: f.Driver, Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(1))}},
		}}}
		attachment := &storagev1.VolumeAttachment{Spec: storagev1.VolumeAttachmentSpec{
			Attacher: f.Driver, NodeName: "n1", Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &attached},
		}}
		drivers.Name, attachment.Name = "n1", "attachment"
		return nodes("4").Add(disk, claim, other, otherClaim, drivers, attachment).Run(f.StatefulSet("db", 1, f.Claim("data")), "n1")
	}
	runApplies(t, map[string]applyCase{
		"its own": {
			atLimit("pv-data"), objects(f.StatefulSet("db", 1, f.Claim("data"), v2)), expect{verdict: "disruptive", codes: codes(result.Outage)},
		},
		"one that no pod uses stays": {
			atLimit("pv-other"), objects(f.StatefulSet("db", 1, f.Claim("data"), v2)), expect{verdict: "harmful", codes: codes(result.NoRoom, result.Outage)},
		},
	})
}

func TestAPodMayPreemptWhileItsDiskIsStillAttached(t *testing.T) {
	db := func(class string, more ...f.PodOption) *appsv1.StatefulSet {
		return f.StatefulSet("db", 1, append(more, f.Claim("data"), f.Class(class), cpu("3"))...)
	}
	limited := func(limit int32, c *f.Cluster) *f.Cluster {
		drivers := &storagev1.CSINode{Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
			{Name: f.Driver, Allocatable: &storagev1.VolumeNodeResources{Count: &limit}},
		}}}
		other := drivers.DeepCopy()
		drivers.Name, other.Name = "n1", "n2"
		return c.Add(drivers, other).Run(f.Deployment("web", 1, cpu("3"), f.Class("low")), "n2")
	}
	with := func(limit int32, class string) *f.Cluster {
		return limited(limit, oneDisk("4", "4")).Run(db(class), "n1")
	}
	spread := f.Spread(corev1.LabelHostname, 2)
	roomy := func(limit int32) *f.Cluster { return limited(limit, oneDisk("8", "4")).Run(db("high", spread), "n1") }
	cache := func(replicas int32) *appsv1.StatefulSet {
		return f.StatefulSet("cache", replicas, f.Claim("spare"), f.Class("high"))
	}
	outage := func(verdict string) expect { return expect{verdict: verdict, codes: codes(result.Outage)} }
	runApplies(t, map[string]applyCase{
		"on a node at its limit":             {with(1, "high"), objects(db("high", v2)), outage("probably disruptive")},
		"but not with a slot to spare":       {with(2, "high"), objects(db("high", v2)), outage("disruptive")},
		"nor if it has no pod to outrank":    {with(1, "low"), objects(db("low", v2)), outage("disruptive")},
		"even if it fits beside its old pod": {roomy(1), objects(db("high", spread, v2)), outage("probably disruptive")},
		"unless a slot is to spare there":    {roomy(2), objects(db("high", spread, v2)), outage("disruptive")},
		"on a node from which another disk detaches sooner": {
			with(1, "high").Add(f.ZonalDisk("spare", "z1")).Run(cache(1), "n2"), objects(db("high", v2), cache(0)), outage("probably disruptive"),
		},
	})
}
