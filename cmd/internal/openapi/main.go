// Openapi prints the API's description, from which the web console's types are made.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/qualimaster/qualimaster/layers/api"
)

func main() {
	if err := json.NewEncoder(os.Stdout).Encode(api.Description()); err != nil {
		log.Fatal(err)
	}
}
