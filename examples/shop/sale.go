package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/vowq/vowq"
)

const (
	orderRate    = 40 // a second
	shortestSale = 3 * time.Minute
	longestSale  = 12 * time.Minute

	maxShoppers = 500 // at checkout at once
	lateOrders  = 100 // that are posted again the next day
)

// A sale plays the script and keeps the score.
type sale struct {
	stage
	clock    *clock
	provider *provider
	queue    *vowq.Queue
	chart    *chart

	paid    sync.Map // the orders that checkout took
	drained atomic.Bool
	result  result
}

// play leaves no process and no file behind.
func play(ctx context.Context, o options, screen io.Writer) (_ result, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	dir, err := os.MkdirTemp("", "vowq-shop-")
	if err != nil {
		return result{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if o.Dir, err = filepath.Abs(dir); err != nil {
		return result{}, err
	}

	s := &sale{stage: stage{options: o, fail: fail}, chart: &chart{screen: screen, fail: fail}}
	defer s.killAll()
	if err = s.open(ctx); err == nil {
		err = s.run(ctx)
	}
	if ctx.Err() != nil {
		return result{}, context.Cause(ctx)
	}
	return s.result, err
}

func (s *sale) open(ctx context.Context) error {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	s.ProviderURL = "http://" + listener.Addr().String()

	if s.Push {
		s.PushKey = []byte(rand.Text())
		if s.WorkersURL, err = s.balancer.start(ctx, s.fail); err != nil {
			return err
		}
	}
	if err := s.startBroker(ctx); err != nil {
		return err
	}
	s.BrokerURL = s.broker.url
	client, err := vowq.NewClient(vowq.Config{URL: s.BrokerURL})
	if err != nil {
		return err
	}
	s.queue = client.Queue(queueName)
	if err := s.queue.CreateIfMissing(ctx, queueSettings(s.options)); err != nil {
		return err
	}
	if err := s.startShop(ctx); err != nil {
		return err
	}
	s.chart.begin(s.options)
	s.clock = startClock(s.Speed)
	s.provider = newProvider(s.clock)
	go func() { s.fail(serve(ctx, listener, s.provider)) }()
	return nil
}

func (s *sale) run(ctx context.Context) error {
	var over atomic.Bool
	script, scriptCtx := errgroup.WithContext(ctx)
	script.Go(func() error { return s.watch(scriptCtx, &over) })
	script.Go(func() error { return s.sabotage(scriptCtx) })
	script.Go(func() error {
		defer over.Store(true)
		return s.shop(scriptCtx)
	})
	if err := script.Wait(); err != nil {
		return err
	}
	if !s.Inline {
		if err := s.repeatNextDay(ctx); err != nil {
			return err
		}
	}
	for _, worker := range s.workers {
		worker.stop()
	}
	s.count()
	return nil
}

// shop places orders on schedule, however slowly checkout answers.
func (s *sale) shop(ctx context.Context) error {
	var shoppers errgroup.Group
	shoppers.SetLimit(maxShoppers)
	latest := s.closingTime()
	for at := time.Duration(0); at < shortestSale || at < latest && !s.drained.Load(); at += time.Second / orderRate {
		if s.clock.waitUntil(ctx, at) != nil {
			break
		}
		s.result.Orders++
		order := strconv.Itoa(s.result.Orders)
		shoppers.Go(func() error {
			if s.post(ctx, order) == nil {
				s.paid.Store(order, true)
			}
			return nil
		})
	}
	s.chart.note("the sale closes")
	return errors.Join(shoppers.Wait(), context.Cause(ctx))
}

// closingTime keeps the orders coming for a third longer than the drain should
// take. A machine too slow for the speed would otherwise never catch up.
func (s *sale) closingTime() time.Duration {
	gain := min(float64(s.Sends)/callTime.Seconds(), providerRate) - orderRate
	if gain <= 0 {
		return shortestSale
	}
	drain := float64(outageEnd-outageStart) * orderRate / gain
	return min(outageEnd+time.Duration(drain*4/3), longestSale)
}

func (s *sale) post(ctx context.Context, order string) error {
	_, err := call(ctx, http.MethodPost, s.checkout.url+"/orders/"+order, nil)
	return err
}

// repeatNextDay is the repeat that only the table stops: it comes when both the
// broker and the provider have forgotten the key. Only the provider's clock can
// skip the night, so it takes the first orders, whose key window has passed.
func (s *sale) repeatNextDay(ctx context.Context) error {
	s.clock.skip(keyLifetime + time.Hour)
	s.chart.printf("The next day, a replayed payment log posts the first %d orders again.\n", lateOrders)
	for order := range lateOrders {
		if err := s.post(ctx, strconv.Itoa(order+1)); err != nil {
			return fmt.Errorf("posting an order again: %w", err)
		}
	}
	return s.follow(ctx, func(_ time.Duration, backlog int) bool { return backlog == 0 })
}

// count holds the provider's own record against the orders that were paid.
func (s *sale) count() {
	emails := s.provider.record()
	for _, n := range emails {
		s.result.Emails += n
		s.result.DuplicateEmails += n - 1
	}
	s.result.FailedCheckouts = s.result.Orders
	for order := range s.paid.Range {
		s.result.FailedCheckouts--
		if emails[order.(string)] == 0 {
			s.result.MissingEmails++
		}
	}
}
