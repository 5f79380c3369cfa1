package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

func (p parser) words(n *yamldoc.Node) []string {
	text, ok := p.Text(n)
	words := strings.Fields(text)
	if ok && len(words) == 0 {
		p.Fail(n.Place, "%s is empty", n.Key)
	}
	return words
}

func (p parser) command(n *yamldoc.Node) (command.Command, bool) {
	words := p.words(n)
	if len(words) == 0 {
		return command.Command{}, false
	}
	if words[0] == string(command.Set) && len(words) > 3 { // the value may hold spaces
		words = append(words[:2], strings.Join(words[2:], " "))
	}
	c, err := command.Parse(words...)
	if err == nil {
		err = p.checkNames(c)
	}
	if err != nil {
		p.Fail(n.Place, "%v", err)
	}
	return c, err == nil
}

// checkNames finds a pipeline, node, algorithm or parameter that the model does not have.
func (p parser) checkNames(c command.Command) (err error) {
	switch {
	case c.Subject == "" || c.Op == command.Enable || c.Op == command.Disable || c.Op == command.Drain:
		return nil
	case !strings.Contains(c.Subject, "/"):
		_, err = p.deployed.Pipeline(c.Subject)
		return err
	}
	if _, _, err = p.deployed.Node(c.Subject); err != nil || c.Name == "" {
		return err
	}
	switch declared := p.model.Node(c.Subject); {
	case c.Op == command.Set:
		_, err = declared.Params.Find(c.Name)
	case c.Op == command.Switch && declared.Family != nil:
		_, err = declared.Family.Member(c.Name)
	}
	return err
}

// beginning reads the start of a command. A misspelt one would never match, and so always pass.
func (p parser) beginning(n *yamldoc.Node) string {
	words := p.words(n)
	if len(words) == 0 {
		return ""
	}
	ops := []string{string(command.Start), string(command.Stop)}
	for _, syntax := range command.Syntaxes {
		if syntax.Op.ChangesNode() || syntax.Op.ChangesWorkers() {
			ops = append(ops, string(syntax.Op))
		}
	}
	padded := append(slices.Clone(words), "", "")
	name, _, _ := strings.Cut(padded[2], "=")
	if !slices.Contains(ops, words[0]) {
		p.Fail(n.Place, "no command of a script begins with %q%s", words[0], fault.Suggest(words[0], ops))
	} else if err := p.checkNames(command.Command{Op: command.Op(words[0]), Subject: padded[1], Name: name}); err != nil {
		p.Fail(n.Place, "%v", err)
	}
	return strings.Join(words, " ")
}

func (p parser) commands(n *yamldoc.Node) (all []command.Command) {
	for _, item := range p.OneOrMany(n) {
		c, _ := p.command(item)
		all = append(all, c)
	}
	return all
}

func (p parser) orders(n *yamldoc.Node) (orders []located[command.Order]) {
	for _, item := range p.OneOrMany(n) {
		order, text := p.limits(item, "command")
		order.Command, _ = p.command(text)
		orders = append(orders, located[command.Order]{order, item.Place})
	}
	return orders
}

// toggles leaves open whether each name is a tactic's or a strategy's, until the scripts of that moment are known.
func (p parser) toggles(n *yamldoc.Node, op command.Op) (orders []located[command.Order]) {
	for _, item := range p.OneOrMany(n) {
		order, name := p.limits(item, "name")
		order.Command.Op = op
		order.Command.Name, _ = p.Text(name)
		orders = append(orders, located[command.Order]{order, item.Place})
	}
	return orders
}

// limits reads a value that stands alone, or under a key beside the limits of its order.
func (p parser) limits(n *yamldoc.Node, key string) (order command.Order, value *yamldoc.Node) {
	if !n.Is(yamldoc.Mapping) {
		return order, n
	}
	if p.Keys(n, limitedKeys(key).Names()...) && n.Get(key) == nil {
		p.Fail(n.Place, "%s has no %s", n.Key, key)
	}
	order.For = p.Duration(n.Get("for"), time.Nanosecond, 0)
	order.Pipeline, _ = p.Text(n.Get("pipeline"))
	return order, n.Get(key)
}

func (p parser) tunings(n *yamldoc.Node, op command.Op) (orders []located[command.Order]) {
	for _, entry := range p.Entries(n) {
		c := command.Command{Op: op, Name: entry.Key}
		c.Value, _ = p.Text(entry)
		orders = append(orders, located[command.Order]{command.Order{Command: c}, entry.KeyPlace})
	}
	return orders
}
