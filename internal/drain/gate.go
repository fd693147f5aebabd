package drain

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/slackwater-dev/slackwater/internal/words"
)

// Gate returns what keeps it shut, or nothing if it is open. An error means that it never will be.
type Gate func(context.Context) (shut []string, err error)

// gateEvery is how often a gate is asked. Prometheus has nothing to watch.
const gateEvery = 2 * time.Second

// PrometheusGate is shut while any query returns a series, or gets no whole answer.
func PrometheusGate(address string, queries []string) (Gate, error) {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("--prometheus needs a URL such as http://localhost:9090")
	}
	client, err := api.NewClient(api.Config{Address: address})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (shut []string, _ error) {
		for _, query := range queries {
			reason, err := ask(ctx, prometheus.NewAPI(client), query)
			if err != nil {
				return nil, fmt.Errorf("--gate %s: %w", query, err)
			}
			if reason != "" {
				shut = append(shut, fmt.Sprintf("the gate %s: %s", query, reason))
			}
		}
		return shut, nil
	}, nil
}

func ask(ctx context.Context, server prometheus.API, query string) (shut string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, warnings, err := server.Query(ctx, query, time.Time{})
	if refusal, ok := errors.AsType[*prometheus.Error](err); ok && refusal.Type == prometheus.ErrBadData {
		return "", errors.New(refusal.Msg)
	} else if err != nil {
		return "Prometheus does not answer: " + err.Error(), nil
	}
	var series []string
	switch answer := answer.(type) {
	case model.Vector:
		for _, sample := range answer {
			series = append(series, sample.Metric.String())
		}
	case model.Matrix:
		for _, stream := range answer {
			series = append(series, stream.Metric.String())
		}
	default:
		return "", errors.New("it returns a single value, so it would never open: compare a series, as in errors > 5")
	}
	slices.Sort(series)
	switch {
	case len(series) > 0:
		return "it returns " + words.List(series), nil
	case len(warnings) > 0:
		// This is how Thanos and remote read say that some data is missing.
		return "the answer may be partial: " + words.List(warnings), nil
	}
	return "", nil
}

func (w wave) passGate(ctx context.Context) error {
	if w.Gate == nil {
		return nil
	}
	ctx, cancel := w.limited(ctx)
	defer cancel()
	var shut []string
	var asked time.Time
	err := w.await(ctx, nil, func() ([]string, error) {
		if time.Since(asked) < gateEvery {
			return shut, nil
		}
		now, err := w.Gate(ctx)
		if ctx.Err() != nil {
			return nil, stoppedWaiting(ctx, shut)
		}
		if len(shut) == 0 && len(now) > 0 {
			w.say(Warning, "", "not starting on %s yet, because of %s", words.List(names(w.nodes)), now[0])
		}
		shut, asked = now, time.Now()
		return shut, err
	})
	if err != nil && len(shut) > 0 {
		return refusal{reason: err}
	}
	return err
}
