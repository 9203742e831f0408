package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"gpusim/internal/celltest"
)

func init() {
	benchmarks["gosuite"] = benchmark{"[PATTERN]: the programs in Go's own test folder, as cells and with go run", goSuite}
}

func goSuite(args []string) error {
	dir, programs, err := celltest.GoSuite()
	if err != nil {
		return err
	}
	if len(args) > 0 {
		pattern, err := regexp.Compile(args[0])
		if err != nil {
			return err
		}
		programs = slices.DeleteFunc(programs, func(name string) bool { return !pattern.MatchString(name) })
	}
	var mu sync.Mutex
	counts := map[string]int{}
	count := func(what string) {
		mu.Lock()
		defer mu.Unlock()
		counts[what]++
	}
	var wg sync.WaitGroup
	slots := make(chan struct{}, 2)
	for _, name := range programs {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			path := filepath.Join(dir, name)
			want, err := celltest.GoRun(path)
			if err != nil {
				fmt.Printf("%s fails with go run, and is left out\n", name)
				return
			}
			count("programs")
			for _, way := range slices.Sorted(maps.Keys(celltest.Ways)) {
				if difference := celltest.Compare(path, celltest.Ways[way], want); difference != "" {
					fmt.Printf("%s %s: %s\n", name, way, difference)
				} else {
					count(way)
				}
			}
		})
	}
	wg.Wait()
	fmt.Printf("programs=%d same_pasted=%d same_unwrapped=%d\n", counts["programs"], counts["pasted"], counts["unwrapped"])
	return nil
}
