// franz-go at its best: reused messages, borrowed strings and pooled buffers.
// Usage: peer SECONDS WORK...
package main

import (
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

// run is one operation; answer turns what it returned into the number that every side must give.
type work struct {
	run    func() uint64
	answer func(uint64) uint64
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func input(name string) []byte {
	bytes, err := os.ReadFile(filepath.Join(os.Getenv("KWIRE_BENCH_INPUTS"), name))
	must(err)
	return bytes
}

func plain(run func() uint64) work {
	return work{run, func(returned uint64) uint64 { return returned }}
}

func named(name string) work {
	words := strings.Split(name, "-")
	switch {
	case name == "fetch-response-read":
		return fetchResponseWork()
	case name == "produce-request-build":
		return produceRequestWork()
	case words[0] == "batch":
		return batchWork(words[1], append(words, "none")[2])
	case words[0] == "crc32":
		bytes := input(name)
		return plain(func() uint64 { return uint64(crc32.ChecksumIEEE(bytes)) })
	case words[0] == "crc32c":
		bytes := input(name)
		return plain(func() uint64 { return uint64(crc32.Checksum(bytes, castagnoli)) })
	default:
		return messageWork(words[0], words[1], input(strings.Replace(name, "-"+words[1], "", 1)))
	}
}

func timeOf(each work, count int) float64 {
	start := time.Now()
	for range count {
		each.run()
	}
	return time.Since(start).Seconds()
}

func main() {
	seconds, err := strconv.ParseFloat(os.Args[1], 64)
	must(err)
	const samples = 5
	for _, name := range os.Args[2:] {
		each := named(name)
		count := 1
		for timeOf(each, count) < seconds/samples/2 {
			count *= 2
		}
		best := math.Inf(1)
		// Go's default heap of 4 MiB suits the caches. The other is of Java's size, and collects less.
		for _, percent := range []int{100, 6400} {
			debug.SetGCPercent(percent)
			for range samples {
				best = min(best, timeOf(each, count))
			}
		}
		debug.SetGCPercent(100)
		fmt.Println(name, best*1e9/float64(count), each.answer(each.run()))
	}
}
