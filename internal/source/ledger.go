package source

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
)

// Ledger lists the controller's records, whose number it bounds. They are no part of a Snapshot.
func Ledger(ctx context.Context, config *rest.Config) ([]v1alpha1.NodeDisruption, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	var list v1alpha1.NodeDisruptionList
	if err := client.Get().Resource("nodedisruptions").Do(ctx).Into(&list); err != nil {
		return nil, fmt.Errorf("listing nodedisruptions at %s: %w", config.Host, err)
	}
	return list.Items, nil
}
