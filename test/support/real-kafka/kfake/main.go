// Runs franz-go's kfake, a broker that shares no code with Apache Kafka, until it is killed.
// Its argument is the loopback port.
package main

import (
	"log"
	"os"
	"strconv"

	"github.com/twmb/franz-go/pkg/kfake"
)

func main() {
	port, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	kfake.MustCluster(kfake.Ports(port), kfake.AllowAutoTopicCreation())
	log.Print("kfake started")
	select {}
}
