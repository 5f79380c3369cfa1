// Package tally judges what the family tally has made of a sequence.
package tally

import (
	"errors"
	"fmt"
	"strconv"
)

// Check wants the ids from 0 on, each once and in order within its key, with n right. Rows are by field name.
func Check(rows []map[string]string, keys int) error {
	counts := make([]int, keys)
	for _, row := range rows {
		id, _ := strconv.Atoi(row["id"])
		key := id % keys
		counts[key]++
		if id >= len(rows) || row["key"] != "k"+strconv.Itoa(key) || id/keys+1 != counts[key] || row["n"] != strconv.Itoa(counts[key]) {
			return fmt.Errorf("record %d of its key, among %d in all, is %v", counts[key], len(rows), row)
		}
	}
	if len(rows) == 0 {
		return errors.New("there are no records")
	}
	return nil
}

// Rows returns the records of a CSV file by column name.
func Rows(lines [][]string) (rows []map[string]string) {
	for _, line := range lines[min(1, len(lines)):] {
		row := map[string]string{}
		for column, cell := range line {
			row[lines[0][column]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}
