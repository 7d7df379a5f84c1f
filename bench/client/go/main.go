// franz-go's side of bench/client/run, at its cheapest: it reuses its records. It also looks after
// the topics of all sides.
// Usage: franz-go-peer RECORDS_FILE < PASSES
package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type sample struct{ key, value []byte }

type pass struct {
	work, topic       string
	partitions, count int
	settings          map[string]string // By the Java client's names.
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func parsePass(line string) pass {
	words := strings.Fields(line)
	settings := map[string]string{}
	for _, setting := range words[4:] {
		name, value, _ := strings.Cut(setting, "=")
		settings[name] = value
	}
	return pass{words[0], words[1], must(strconv.Atoi(words[2])), must(strconv.Atoi(words[3])), settings}
}

func (p pass) number(name string) int { return must(strconv.Atoi(p.settings[name])) }

func (p pass) client(options ...kgo.Opt) *kgo.Client {
	options = append(options, kgo.SeedBrokers(p.settings["bootstrap.servers"]), kgo.DisableClientMetrics())
	if p.settings["security.protocol"] == "SSL" {
		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM(must(os.ReadFile(p.settings["ssl.truststore.location"])))
		options = append(options, kgo.DialTLSConfig(&tls.Config{RootCAs: trusted}))
	}
	return must(kgo.NewClient(options...))
}

// Idempotence, acks=all and 5 requests in flight are its defaults.
func (p pass) producer() *kgo.Client {
	return p.client(
		kgo.DefaultProduceTopic(p.topic),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(int32(p.number("batch.size"))),
		kgo.ProducerLinger(time.Duration(p.number("linger.ms"))*time.Millisecond),
		kgo.MaxBufferedBytes(p.number("buffer.memory")),
		kgo.MaxBufferedRecords(p.count),
	)
}

func main() {
	var samples []sample
	words := bytes.Fields(must(os.ReadFile(os.Args[1])))
	for i := 0; i < len(words); i += 2 {
		samples = append(samples, sample{words[i], words[i+1]})
	}
	works := map[string]func(pass) []float64{
		"produce": func(p pass) []float64 { return produce(p, samples) },
		"consume": consume,
		"latency": func(p pass) []float64 { return latency(p, samples) },
		"create":  createTopic,
		"count":   countRecords,
		"delete":  deleteTopic,
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		p := parsePass(lines.Text())
		fmt.Println(strings.Trim(fmt.Sprint(works[p.work](p)), "[]"))
	}
}
