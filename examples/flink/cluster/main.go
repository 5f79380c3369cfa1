// Cluster runs a small Flink on loopback with the job Orders, until it is interrupted.
// Its arguments are further options for Flink, as NAME=VALUE.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/qualimaster/qualimaster/test/flinkrun"
)

func main() {
	port := flag.String("port", "8081", "the port of Flink's REST API")
	flag.Parse()
	if err := run(*port, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(port string, options []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "flink")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	rate, err := filepath.Abs("rate.txt")
	if err != nil {
		return err
	}
	java, err := flinkrun.Compile(os.Getenv("FLINK_LIB"), dir, "Orders.java")
	if err != nil {
		return err
	}
	cluster, err := java.Start(ctx, port, options...)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if err := cluster.Submit("Orders", rate); err != nil {
		return err
	}
	fmt.Printf("the job orders runs at %s, at the rate in %s\n", cluster.Address, rate)
	<-ctx.Done()
	return nil
}
