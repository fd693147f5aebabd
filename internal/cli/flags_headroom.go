package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/slackwater-dev/slackwater/internal/headroom"
)

func addHeadroomFlags(flags *pflag.FlagSet, config *headroom.Config) {
	*config = headroom.DefaultConfig()
	flags.StringVar(&config.Class, "placeholder-class", config.Class, "PriorityClass of a Headroom's placeholders")
	flags.StringVar(&config.Image, "placeholder-image", config.Image, "Image of the placeholders; it must run as any user, and exit when signalled")
	flags.Int32Var(&config.Cutoff, "autoscaler-cutoff", config.Cutoff, "The lowest priority for which the node autoscaler adds a node")
	flags.DurationVar(&config.NodeWait, "autoscaler-wait", config.NodeWait, "How long a placeholder may be Pending before the autoscaler counts as silent")

	prices := &config.Prices
	prices.Nodes = map[string]float64{}
	flags.Func("price-per-cpu", "`PRICE` of one requested core for an hour, where requests are billed", func(text string) (err error) {
		prices.CPU, err = parseHourlyPrice(text)
		return err
	})
	flags.Func("price-per-gib", "`PRICE` of one requested GiB of memory for an hour", func(text string) (err error) {
		prices.GiB, err = parseHourlyPrice(text)
		return err
	})
	flags.Func("price-per-node", "`[TYPE=]PRICE` of a node for an hour, by instance type or for any other (repeatable)", func(text string) (err error) {
		instanceType, price, typed := strings.Cut(text, "=")
		if !typed {
			instanceType, price = headroom.AnyNode, text
		}
		if instanceType == "" {
			return errors.New("give an instance type before the =, such as m7i.large=0.1008")
		}
		prices.Nodes[instanceType], err = parseHourlyPrice(price)
		return err
	})
}

func parseHourlyPrice(text string) (float64, error) {
	price, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || price < 0 || math.IsNaN(price) || math.IsInf(price, 0) {
		return 0, fmt.Errorf("%q is no price: give a number of 0 or more with no currency, such as 0.0445", text)
	}
	return price, nil
}
