package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	tickType = "{symbol: string, time: timestamp, price: float, volume: int}"
	tickHead = "symbol,time,price,volume\n"
	inMillis = "time_format: unix_ms"
	// distinctRows are spelt, and then repeated.
	distinctRows = 2000
)

// text is a way of writing records down.
type text struct {
	file, header string
	row          func(i int) string
	// fields is the type, and with and beside are further parameters and keys of the source.
	fields, with, beside string
	// malformed says that every tenth row is.
	malformed bool
}

// ticksAs spells a symbol, a time, a price and a volume. The time is in milliseconds unless there is a layout.
func ticksAs(format, layout string) func(int) string {
	return func(i int) string {
		var at any = epoch + 337*i
		if layout != "" {
			at = time.UnixMilli(epoch + 337*int64(i)).UTC().Format(layout)
		}
		return fmt.Sprintf(format+"\n", fmt.Sprintf("S%03d", i*7919%500), at, float64(1000+i*7907%49_000)/100, i*31%1000)
	}
}

func csvTicks(format, layout, with string) text {
	return text{file: "in.csv", header: tickHead, row: ticksAs(format, layout), fields: tickType, with: with}
}

// jsonTicks uses the formats in an irregular order.
func jsonTicks(formats ...string) text {
	row := func(i int) string { return ticksAs(formats[i*i/7%len(formats)], "")(i) }
	return text{file: "in.jsonl", row: row, fields: tickType, with: inMillis}
}

const plainJSON = `{"symbol":"%s","time":%v,"price":%v,"volume":%d}`

func (x text) changed(change func(*text)) text {
	change(&x)
	return x
}

// spoilt has every tenth row in a format that is malformed.
func (x text) spoilt(format string) text {
	sound := x.row
	x.malformed, x.row = true, func(i int) string {
		if i%10 == 9 {
			return ticksAs(format, "")(i)
		}
		return sound(i)
	}
	return x
}

// spell returns about so many KiB of rows, and their number.
func (x text) spell(kib int) (content []byte, rows int) {
	var block []byte
	for ; rows%10 != 0 || rows == 0 || rows < distinctRows && len(block) < min(kib, 256)<<10; rows++ {
		block = append(block, x.row(rows)...)
	}
	blocks := max(1, kib<<10/len(block))
	return append([]byte(x.header), bytes.Repeat(block, blocks)...), rows * blocks
}

func (x text) source(name, path string) string {
	return fmt.Sprintf("%s: {source: file, type: %s, %s with: {path: %q, %s}}", name, x.fields, x.beside, path, x.with)
}

func (x text) job(name string, usual int) job {
	return flowJob("decoding", name, "KiB", usual, func(t trial) (flow, error) {
		content, rows := x.spell(t.size)
		dead := 0
		if x.malformed {
			dead = rows / 10
		}
		return flow{nodes: x.source("it", x.file) + discarding, out: rows - dead, dead: dead}, os.WriteFile(t.path(x.file), content, 0o644)
	})
}

// columns joins so many numbered pieces with commas.
func columns(count int, piece func(column int) string) string {
	pieces := make([]string, count)
	for column := range pieces {
		pieces[column] = piece(column)
	}
	return strings.Join(pieces, ",")
}

func listOf(count int, format string) string {
	return columns(count, func(column int) string { return fmt.Sprintf(format, column) })
}

func wideText(file, header, row, value string, fields int) text {
	return text{file: file, header: header, fields: "{" + listOf(fields, "f%d: int") + "}", row: func(i int) string {
		return fmt.Sprintf(row, columns(fields, func(column int) string { return fmt.Sprintf(value, column, (i+column)*31%1000) }))
	}}
}

func decodingJobs() []job {
	const usual, fewer = 10_000, 3000
	plain, long := csvTicks("%s,%v,%v,%d", "", inMillis), strings.Repeat("lorem ipsum ", 800)
	return []job{
		plain.job("file source: CSV", usual),
		csvTicks("%s\t%v\t%v\t%d", "", inMillis).changed(func(x *text) {
			x.file, x.header = "in.tsv", strings.ReplaceAll(tickHead, ",", "\t")
		}).job("TSV", usual),
		csvTicks("%s,%v,%v,%d\r", "", inMillis).job("CSV with CRLF", usual),
		csvTicks(`"%s","%v","%v","%d"`, "", inMillis).job("CSV, all quoted", usual),
		csvTicks("\"%s, \"\"the\"\"\nfirm\",%v,%v,%d", "", inMillis).job("CSV with quotes and newlines in text", fewer),
		csvTicks("%s"+long+",%v,%v,%d", "", inMillis).job("CSV with long strings", usual),
		csvTicks("%s,%v,%v,%d", "2006-01-02T15:04:05.000Z", "").job("CSV with ISO times", usual),
		csvTicks("%s,%v,%v,%d", "02/01/2006 15:04:05", `time_format: "%d/%m/%Y %H:%M:%S"`).job("CSV with strftime times", fewer),
		csvTicks("%s,%v,%v,%d", "20060102T150405Z", "").job("CSV with compact ISO times", fewer),
		csvTicks("%s,%v,%v,%d", "2 January 2006 15:04:05", "").job("CSV with named months", fewer),
		csvTicks(`%s,%v,"1,234,%06.2f","7,%03d,000"`, "", inMillis).job("CSV with thousands separators", fewer),
		csvTicks("%s,%v,%.15f,%d", "", inMillis).job("CSV with long floats", fewer),
		csvTicks("%s;%v;%.0f,25;%d", "", inMillis).changed(func(x *text) {
			x.header = strings.ReplaceAll(tickHead, ",", ";")
		}).job("CSV with decimal commas", usual),
		csvTicks("%[4]d,x,%[3]v,17.5,%[2]v,a note,%[1]s", "", inMillis).changed(func(x *text) {
			x.header = "Volume,venue,Price,bid,Time,note,Symbol\n"
		}).job("CSV in another order, with extra columns", usual),
		csvTicks("%s,%v,%v,%.0[1]s", "", inMillis).changed(func(x *text) { x.beside = "defaults: {volume: 0}," }).job("CSV with empty cells", fewer),
		wideText("in.csv", listOf(2000, "f%d")+"\n", "%s\n", "%[2]d", 2000).job("CSV with 2,000 fields", fewer),
		plain.spoilt(`%s,%v,"%v,%d`).job("CSV, a tenth with a stray quote", 1000).slowAs(aLetterEach),
		plain.spoilt("%s,%v,about %v,%d").job("CSV, a tenth malformed", 1000).slowAs(aLetterEach),

		jsonTicks(plainJSON).job("JSON Lines", usual),
		jsonTicks(`{"volume": %[4]d, "id": 77, "price": %[3]v, "tags": ["a", "b"], "time": %[2]v, "at": {"x": 1}, "symbol": "%[1]s"}`).
			job("JSON in another order, with extra keys", usual),
		jsonTicks(plainJSON, `{"time":%[2]v,"symbol":"%[1]s","volume":%[4]d,"price":%[3]v}`, `{"price":%[3]v,"volume":%[4]d,"symbol":"%[1]s","time":%[2]v}`).
			job("JSON whose order varies", fewer),
		jsonTicks(`{"symbol":"%s","time":%v,"price":%[3]v}`).changed(func(x *text) { x.beside = "defaults: {volume: 0}," }).
			job("JSON with an absent key", usual),
		jsonTicks(strings.Replace(plainJSON, "%s", `%s \"caf\u00e9\"\n\ud83d\ude00 a\/b`, 1)).job("JSON with escapes", usual),
		jsonTicks(strings.Replace(plainJSON, "%s", "%s"+long, 1)).job("JSON with long strings", usual),
		jsonTicks(`{"symbol":"%s","time":%v,"prices":[%v,%[3]v,%[3]v],"open":true,"raw":"AAECAwQF"}`).changed(func(x *text) {
			x.fields = "{symbol: string, time: timestamp, prices: [float], open: bool, raw: bytes}"
		}).job("JSON with lists, bools and bytes", fewer),
		wideText("in.jsonl", "", "{%s}\n", `"f%d":%d`, 2000).job("JSON with 2,000 fields", fewer),

		flowJob("decoding", "gzip", "KiB", usual, plain.gzipped),
		flowJob("decoding", "a pattern, 100 KiB a file", "KiB", usual, plain.inManyFiles).
			slowAs("Each file's layout is judged from 200 rows, and checked before any output is touched."),
		flowJob("decoding", "UTF-16", "KiB", usual, func(t trial) (flow, error) {
			content, rows := plain.spell(t.size / 2)
			doubled := append(make([]byte, 0, 2+2*len(content)), 0xff, 0xfe)
			for _, b := range content {
				doubled = append(doubled, b, 0)
			}
			return flow{nodes: plain.source("it", plain.file) + discarding, out: rows}, os.WriteFile(t.path(plain.file), doubled, 0o644)
		}),
		flowJob("decoding", "standard input", "KiB", usual, func(t trial) (flow, error) {
			content, rows := plain.spell(t.size)
			piped := plain.changed(func(x *text) { x.with += ", format: csv" })
			return flow{nodes: piped.source("it", "-") + discarding, in: bytes.NewReader(content), out: rows}, nil
		}),
		flowJob("decoding", "followed", "KiB", usual, func(t trial) (flow, error) {
			content, rows := plain.spell(t.size)
			followed := plain.changed(func(x *text) { x.with += ", follow: true, lateness: 1h" })
			f := flow{nodes: followed.source("in", plain.file) + marking, out: rows, endless: true, meanwhile: func() error { return t.awaitMarks(rows) }}
			return f, os.WriteFile(t.path(plain.file), content, 0o644)
		}),
		plain.changed(func(x *text) { x.with += ", pace: 1e12x, lateness: 1h" }).job("paced", usual),
	}
}

// gzipped packs the rows once, and repeats that member.
func (x text) gzipped(t trial) (flow, error) {
	const memberKiB = 1000
	x.header, x.with = "", x.with+", header: false"
	content, rows := x.spell(min(t.size, memberKiB))
	var member bytes.Buffer
	packer, members := gzip.NewWriter(&member), max(1, t.size/memberKiB)
	_, err := packer.Write(content)
	err = errors.Join(err, packer.Close(), os.WriteFile(t.path("in.csv.gz"), bytes.Repeat(member.Bytes(), members), 0o644))
	return flow{nodes: x.source("it", "in.csv.gz") + discarding, out: rows * members}, err
}

func (x text) inManyFiles(t trial) (f flow, err error) {
	const fileKiB = 100
	content, rows := x.spell(min(t.size, fileKiB))
	files := max(1, t.size<<10/len(content))
	for i := 0; i < files && err == nil; i++ {
		err = os.WriteFile(t.path(fmt.Sprintf("in%d.csv", i)), content, 0o644)
	}
	return flow{nodes: x.source("it", "in*.csv") + discarding, out: rows * files}, err
}
