// The benchmark's runner for franz-go. bench/job.ts describes its input and output.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const keyBytes, traceBytes = 8, 55

// An object for each message, which its report gives back. A record has room only for a context.
type opaque struct {
	context.Context
	index int
}

var job struct {
	Mode, Brokers, Topic, Events, Codec, CaFile                      string
	Partitions, ValueBytes, Chunk, LingerMs, QueueMessages, Messages int
	Topics, Pace                                                     int
	Idempotent, ObjectOpaques                                        bool
	WarmUpSeconds, Seconds                                           float64
}

var (
	client                     *kgo.Client
	events                     []byte
	nextEvent, nextTopic, sent int
	topics                     []string
	serviceName                = []byte("order-service")
	latencies                  []float64
	records                    = sync.Pool{New: func() any { return new(kgo.Record) }}
	source                     = []byte("bench")
	// Padded, as another goroutine writes it for every message.
	reports struct {
		_         [64]byte
		delivered atomic.Int64
		_         [64]byte
	}
)

func check(err error) {
	if err != nil {
		log.Fatal("franz-go: ", err)
	}
}

func read(path string) []byte {
	bytes, err := os.ReadFile(path)
	check(err)
	return bytes
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func memoryBytes(field string) (bytes int) {
	_, rest, _ := strings.Cut(string(read("/proc/self/status")), field)
	_, err := fmt.Sscan(rest, &bytes)
	check(err)
	return bytes * 1024
}

func options() []kgo.Opt {
	codecs := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}
	opts := []kgo.Opt{
		kgo.SeedBrokers(job.Brokers),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProducerLinger(time.Duration(job.LingerMs) * time.Millisecond),
		kgo.MaxBufferedRecords(job.QueueMessages),
		kgo.MaxBufferedBytes(1 << 30), // The default of queue.buffering.max.kbytes.
		kgo.ProducerBatchCompression(codecs[job.Codec]),
	}
	if !job.Idempotent {
		// Pipelining shrinks its batches, which over many partitions costs more than it gains.
		inFlight := 5
		if job.Partitions >= 1000 {
			inFlight = 1
		}
		opts = append(opts, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(inFlight))
	}
	if job.CaFile != "" {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(read(job.CaFile))
		opts = append(opts, kgo.DialTLSConfig(&tls.Config{RootCAs: roots}))
	}
	return opts
}

func nextRecord() *kgo.Record {
	event := events[nextEvent : nextEvent+keyBytes+job.ValueBytes]
	if nextEvent += len(event); nextEvent == len(events) {
		nextEvent = 0
	}
	record := records.Get().(*kgo.Record)
	*record = kgo.Record{Topic: topics[nextTopic], Key: event[:keyBytes], Value: event[keyBytes:], Headers: record.Headers[:0]}
	if nextTopic++; nextTopic == len(topics) {
		nextTopic = 0
	}
	if job.ObjectOpaques {
		record.Context = &opaque{context.Background(), sent}
	}
	if job.Mode == "service" {
		record.Headers = append(record.Headers,
			kgo.RecordHeader{Key: "traceparent", Value: record.Value[:traceBytes]},
			kgo.RecordHeader{Key: "source", Value: serviceName})
	} else if job.Mode == "headers" {
		record.Headers = append(record.Headers,
			kgo.RecordHeader{Key: "trace", Value: record.Key},
			kgo.RecordHeader{Key: "source", Value: source})
	}
	sent++
	return record
}

func onReport(record *kgo.Record, err error) {
	check(err)
	if job.Mode == "payloads" && record.Value[len(record.Value)-1] != '}' {
		log.Fatal("franz-go: the payload changed")
	}
	if job.ObjectOpaques && record.Context.(*opaque).index < 0 {
		log.Fatal("franz-go: the opaque changed")
	}
	reports.delivered.Add(1)
	records.Put(record)
}

func roundTrip() {
	start := time.Now()
	onReport(client.ProduceSync(context.Background(), nextRecord()).First())
	latencies = append(latencies, time.Since(start).Seconds())
}

func sendFor(seconds float64) {
	start, first, last := time.Now(), sent, sent+job.Messages
	latencies = latencies[:0]
	for sent < last && time.Since(start).Seconds() < seconds {
		if job.Mode == "latency" {
			roundTrip()
			continue
		}
		for range job.Chunk {
			client.Produce(context.Background(), nextRecord(), onReport)
		}
		if job.Pace > 0 {
			time.Sleep(time.Duration(sent-first)*time.Second/time.Duration(job.Pace) - time.Since(start))
		}
	}
	check(client.Flush(context.Background()))
}

func main() {
	idleBytes := memoryBytes("VmRSS:")
	check(json.Unmarshal([]byte(os.Getenv("BENCH_JOB")), &job))
	topics = []string{job.Topic}
	for len(topics) < job.Topics {
		topics = append(topics, fmt.Sprint(job.Topic, "-", len(topics)))
	}
	events = read(job.Events)
	var err error
	client, err = kgo.NewClient(options()...)
	check(err)
	defer client.Close()

	roundTrip()
	sendFor(job.WarmUpSeconds)
	warmMessages, warmPeak := sent, memoryBytes("VmHWM:")

	start, cpuStart := time.Now(), cpuSeconds()
	sendFor(job.Seconds)
	outcome := map[string]any{
		"seconds": time.Since(start).Seconds(), "cpuSeconds": cpuSeconds() - cpuStart,
		"delivered": reports.delivered.Load(), "messages": sent - warmMessages,
		"idleBytes": idleBytes, "warmPeakBytes": warmPeak, "peakBytes": memoryBytes("VmHWM:"),
	}
	if len(latencies) > 0 {
		slices.Sort(latencies)
		outcome["medianSeconds"] = latencies[len(latencies)/2]
		outcome["p99Seconds"] = latencies[len(latencies)*99/100]
	}
	check(json.NewEncoder(os.Stdout).Encode(outcome))
}
