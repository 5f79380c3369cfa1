package format

import (
	"bytes"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/record"
)

// maxColumns bounds the memory that a header takes.
const maxColumns = 100_000

// separators are tried in this order.
var separators = []byte{',', ';', '\t', '|'}

// csvRow is one of the first rows of a file.
type csvRow struct {
	cells       []string
	start, next int
}

// csvLayout is one way to read the start of a file.
type csvLayout struct {
	decoder *csvDecoder
	rows    []csvRow
	// header indexes the row that names the most fields.
	header int
	// score is the number of those fields or, with no header, of the rows that can be read.
	score int
	// width is the commonest number of cells.
	width int
}

// surveyCSV finds the separator, the columns and the decimal mark from the start of a file.
// It returns a decoder and the position of the first record.
func surveyCSV(file string, head []byte, schema record.Schema, options Options) (decoder, int, error) {
	if bytes.Count(head, newline) == 1 && bytes.Count(bytes.TrimSpace(head), []byte("\r")) > 0 {
		return nil, 0, fault.At(fault.Place{File: file}, "its lines end in a carriage return alone; save it with LF or CRLF")
	}
	layout, rival := bestLayout(head, schema, options)
	d, body, rows := layout.decoder, 0, layout.rows
	var err error
	switch {
	case layout.width > maxColumns, len(rows) > 0 && len(rows[layout.header].cells) > maxColumns:
		err = fault.At(fault.Place{File: file}, "it has more than %d columns; leave some out", maxColumns)
	case options.NoHeader && rival != 0:
		err = fault.At(fault.Place{File: file}, "its cells may be separated by %q or by %q; set `separator`", d.separator, rival)
	case options.NoHeader:
		err = layout.byPosition(fault.Place{File: file}, schema)
	case len(rows) == 0:
		err = fault.At(fault.Place{File: file}, "it has no header; expected the columns %s", strings.Join(schema.Names(), ", "))
	default:
		header := rows[layout.header]
		body, rows = header.next, rows[layout.header+1:]
		err = layout.byName(fault.Place{File: file, Line: 1 + bytes.Count(head[:header.start], newline)}, schema)
	}
	if err != nil {
		return nil, 0, err
	}
	d.settleDecimal(options.Decimal, rows)
	return d, body, nil
}

// bestLayout tries each separator. It also returns another that does as well, or 0.
func bestLayout(head []byte, schema record.Schema, options Options) (best csvLayout, rival byte) {
	candidates := separators
	if options.Separator != 0 {
		candidates = []byte{options.Separator}
	} else if options.Format == TSV {
		candidates = []byte{'\t'}
	}
	for i, separator := range candidates {
		l := csvLayout{decoder: newCSVDecoder(separator, options)}
		l.readRows(head)
		if options.NoHeader {
			l.countReadable(head, schema, options)
		} else {
			l.findHeader(schema)
		}
		switch {
		case i == 0, l.score > best.score, best.score == 0 && l.width > best.width:
			best, rival = l, 0
		case l.score > 0 && l.score == best.score:
			rival = separator
		}
		if !options.NoHeader && best.score == len(schema) {
			break
		}
	}
	return best, rival
}

func (l *csvLayout) countReadable(head []byte, schema record.Schema, options Options) {
	if l.width < 2 || l.byPosition(fault.Place{}, schema) != nil {
		return
	}
	l.decoder.settleDecimal(options.Decimal, l.rows)
	batch := record.NewBatch(schema)
	var layout template
	for _, row := range l.rows {
		if _, err := l.decoder.decode(head, row.start, batch, &layout); err == nil {
			l.score++
		}
		batch.Reset()
	}
}

func (l *csvLayout) readRows(head []byte) {
	widths := map[int]int{}
	for at := 0; len(l.rows) < surveyed; {
		if at = skipEmptyLines(head, at, l.decoder.filler); at == len(head) {
			return
		}
		row := csvRow{start: at}
		var err error
		row.next, err = l.decoder.split(head, at, func(cell []byte) {
			if len(row.cells) <= maxColumns {
				row.cells = append(row.cells, string(cell))
			}
		})
		if err != nil {
			row.next = lineAfter(head, at)
		} else if widths[len(row.cells)]++; widths[len(row.cells)] > widths[l.width] {
			l.width = len(row.cells)
		}
		l.rows, at = append(l.rows, row), row.next
	}
}

func (l *csvLayout) findHeader(schema record.Schema) {
	sought := soughtNames(schema)
	for i, row := range l.rows {
		names, named := indexNames(row.cells), 0
		for _, name := range sought {
			if len(names.find(name)) > 0 {
				named++
			}
		}
		if named > l.score {
			l.header, l.score = i, named
		}
		if named == len(schema) {
			return
		}
	}
}

func (l *csvLayout) byPosition(place fault.Place, schema record.Schema) error {
	d := l.decoder
	if len(l.rows) > 0 && !slices.ContainsFunc(l.rows, func(r csvRow) bool { return len(r.cells) >= len(schema) }) {
		return fault.At(place, "its rows have %d columns, too few for %s", l.width, schema)
	}
	d.columns, d.width = fieldsOf(schema, d.time, d.defaults), max(l.width, len(schema))
	d.columns = append(d.columns, make([]field, d.width-len(schema))...)
	return nil
}

func (l *csvLayout) byName(place fault.Place, schema record.Schema) error {
	d, cells := l.decoder, l.rows[l.header].cells
	if l.score == 0 && slices.ContainsFunc(cells, isValue) {
		return fault.At(place, "this looks like a record, not a header; add `header: false` to take the columns in the order %s",
			strings.Join(schema.Names(), ", "))
	}
	d.width = len(cells)
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	d.padded = len(cells) > 1 && !strings.HasPrefix(cells[0], " ") &&
		!slices.ContainsFunc(cells[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") })
	d.columns = make([]field, len(cells))
	names, sought := indexNames(cells), soughtNames(schema)
	var faults fault.List
	for _, f := range fieldsOf(schema, d.time, d.defaults) {
		switch found := names.find(sought[f.column]); len(found) {
		case 0:
			faults = append(faults, fault.At(place, "there is no column %q%s", f.name, names.suggest(f.name, schema)))
		case 1:
			d.columns[found[0]] = f
		default:
			faults = append(faults, fault.At(place, "columns %d and %d are both called %q; rename one", found[0]+1, found[1]+1, f.name))
		}
	}
	return faults.Err()
}

func isValue(cell string) bool {
	text := bytes.TrimSpace([]byte(cell))
	_, isNumber := splitDecimal(text)
	_, err := new(values).parseISO(text)
	return isNumber || err == nil
}

// settleDecimal takes the given decimal mark, or else the one that most numbers show.
func (d *csvDecoder) settleDecimal(given byte, rows []csvRow) {
	// Semicolons go with either mark. Elsewhere a point is decimal until commas outvote it.
	pointIsUsual := d.separator != ';'
	votes, shown := map[byte]int{}, map[byte]bool{}
	for _, row := range rows {
		for i, cell := range row.cells[:min(len(row.cells), len(d.columns))] {
			if d.columns[i].kind < timeKind || !strings.ContainsAny(cell, ".,") {
				continue
			}
			text := bytes.TrimSpace([]byte(cell))
			mark, sure := decimalMark(text)
			if _, isNumber := respell(nil, text, mark); !isNumber {
				continue
			}
			shown[mark] = shown[mark] || sure
			if sure || mark == '.' && pointIsUsual {
				votes[mark]++
			}
		}
	}
	switch {
	case given != 0:
		d.decimal = given
	case votes[','] > votes['.']:
		d.decimal = ','
	case shown['.']:
		d.decimal = '.'
	}
	switch {
	case d.decimal == d.separator, d.decimal == 0 && !pointIsUsual:
		d.point = noPoint
	case d.decimal != 0:
		d.point = int(d.decimal)
	}
}
