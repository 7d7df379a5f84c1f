// franz-go, with the command line of ../README.md.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const patience = 2 * time.Minute

var (
	bootstrap, topic string
	nextNumber       int
	settings         map[string]string
)

func main() {
	bootstrap, topic = os.Args[1], os.Args[2]
	commands := map[string]func(context.Context, int){
		"produce": produce, "transact": transact, "consume": consume,
	}
	for args := os.Args[3:]; len(args) > 0; {
		command := choose(commands, args[0])
		settings = map[string]string{}
		for args = args[1:]; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
			name, value, _ := strings.Cut(args[0], "=")
			settings[name] = value
		}
		nextNumber = number("first", nextNumber)
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		command(ctx, number("count", 100))
		cancel()
		if len(settings) > 0 {
			log.Fatal("unknown settings ", settings)
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func choose[T any](choices map[string]T, name string) T {
	choice, known := choices[name]
	if !known {
		log.Fatal("unknown word ", name)
	}
	return choice
}

func setting(name, fallback string) string {
	value, given := settings[name]
	delete(settings, name)
	if !given {
		return fallback
	}
	return value
}

func number(name string, fallback int) int {
	value, err := strconv.Atoi(setting(name, strconv.Itoa(fallback)))
	check(err)
	return value
}

func show(what string, record *kgo.Record) {
	fmt.Printf("%s %d %d %s %s\n", what, record.Partition, record.Offset, record.Key, record.Value)
}

func connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(strings.Split(bootstrap, ",")...),
		kgo.AllowAutoTopicCreation(),
		kgo.MetadataMinAge(100*time.Millisecond))...)
	check(err)
	return client
}

func producer(options ...kgo.Opt) *kgo.Client {
	codecs := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}
	return connect(append(options,
		kgo.DefaultProduceTopic(topic),
		kgo.UnknownTopicRetries(-1),
		kgo.ProducerBatchCompression(choose(codecs, setting("codec", "none"))))...)
}

func send(ctx context.Context, client *kgo.Client, count int, what string) {
	records := make([]*kgo.Record, count)
	for i := range records {
		n := strconv.Itoa(nextNumber)
		nextNumber++
		records[i] = kgo.KeyStringRecord("key-"+n, "value-"+n)
		records[i].Headers = []kgo.RecordHeader{{Key: "number", Value: []byte(n)}}
	}
	for _, outcome := range client.ProduceSync(ctx, records...) {
		check(outcome.Err)
		show(what, outcome.Record)
	}
}

func produce(ctx context.Context, count int) {
	acks := map[string]kgo.Acks{"-1": kgo.AllISRAcks(), "0": kgo.NoAck(), "1": kgo.LeaderAck()}
	options := []kgo.Opt{kgo.RequiredAcks(choose(acks, setting("acks", "-1")))}
	if setting("idempotence", "true") == "false" {
		options = append(options, kgo.DisableIdempotentWrite())
	}
	client := producer(options...)
	defer client.Close()
	send(ctx, client, count, "produced")
}

func transact(ctx context.Context, count int) {
	client := producer(kgo.TransactionalID(setting("id", topic)))
	defer client.Close()
	words := map[string]string{"commit": "committed", "abort": "aborted"}
	for _, end := range strings.Split(setting("ends", "commit,abort,commit"), ",") {
		check(client.BeginTransaction())
		send(ctx, client, count, choose(words, end))
		check(client.EndTransaction(ctx, end == "commit"))
	}
}

func consume(ctx context.Context, count int) {
	levels := map[string]kgo.IsolationLevel{
		"read_committed": kgo.ReadCommitted(), "read_uncommitted": kgo.ReadUncommitted(),
	}
	client := connect(
		kgo.ConsumeTopics(topic),
		kgo.ConsumerGroup(setting("group", topic)),
		kgo.FetchIsolationLevel(choose(levels, setting("isolation", "read_committed"))),
		kgo.FetchMaxWait(100*time.Millisecond),
		kgo.DisableAutoCommit())
	defer client.Close()

	var read []*kgo.Record
	for len(read) < count {
		fetches := client.PollRecords(ctx, count-len(read))
		check(fetches.Err())
		for _, record := range fetches.Records() {
			if len(record.Headers) == 0 || string(record.Key) != "key-"+string(record.Headers[0].Value) {
				log.Fatal("header of ", string(record.Key))
			}
			show("consumed", record)
			read = append(read, record)
		}
	}
	check(client.CommitRecords(ctx, read...))
}
