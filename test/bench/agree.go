package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// output maps a symbol and a time in milliseconds to the numbers that follow them in a row.
type output map[[2]string][]float64

// compareOutputs returns an error unless both programs gave the same rows.
func compareOutputs(ourFile, flinksFolder string) error {
	ours, theirs := output{}, output{}
	if err := ours.read(ourFile); err != nil {
		return err
	}
	parts, _ := filepath.Glob(filepath.Join(flinksFolder, "part-*"))
	for _, part := range parts {
		if err := theirs.read(part); err != nil {
			return err
		}
	}
	if len(ours) != len(theirs) || len(ours) == 0 {
		return fmt.Errorf("qmd gave %d rows and Flink %d", len(ours), len(theirs))
	}
	for row, numbers := range theirs {
		if !slices.EqualFunc(ours[row], numbers, func(got, want float64) bool { return math.Abs(got-want) <= 1e-9*want }) {
			return fmt.Errorf("for %s, qmd gave %v and Flink %v", row, ours[row], numbers)
		}
	}
	return nil
}

func (o output) read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, row := range rows {
		if row[0] == "symbol" {
			continue
		}
		key := [2]string(row)
		if start, err := time.Parse(time.RFC3339, row[1]); err == nil {
			key[1] = strconv.FormatInt(start.UnixMilli(), 10)
		}
		if _, twice := o[key]; twice {
			return fmt.Errorf("%s: %s comes twice", path, key)
		}
		for _, field := range row[2:] {
			number, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			o[key] = append(o[key], number)
		}
	}
	return nil
}
