package checks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// AddFile reads a YAML list of checks, among which an item with the key rule is a setting of a built-in rule.
// Its error tells of each item that has a mistake, after the file's name and the line.
func (s *Set) AddFile(name string, content []byte) (err error) {
	var items []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		list := document.Content[0]
		if list.Kind != yaml.SequenceNode && list.ShortTag() != "!!null" {
			return fmt.Errorf("%s:%d: expected a list of checks, each starting with \"- id:\"", name, list.Line)
		}
		items = append(items, list.Content...)
	}
	lines := strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n")
	for _, item := range items {
		failure := refuseTags(item, lines)
		if failure == nil {
			failure = s.add(item)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s:%d: %w", name, lineOf(item, failure), failure))
		}
	}
	if err == nil && len(s.Checks) > MaxChecks {
		err = fmt.Errorf("%s: there are %d checks, and there may be %d", name, len(s.Checks), MaxChecks)
	}
	return err
}

func (s *Set) add(item *yaml.Node) error {
	if item.Kind != yaml.MappingNode {
		return errors.New("expected a check, with an id and when or ask")
	}
	if valueAt(item, "rule") != nil {
		return s.addSetting(item)
	}
	var given apitypes.Check
	if err := decode(item, &given); err != nil {
		return err
	}
	check, err := Compile(given)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(s.Checks, func(held *Check) bool { return held.ID == check.ID }) {
		return mistake("id", "an earlier check has the id %s", check.ID)
	}
	s.Checks = append(s.Checks, check)
	return nil
}

func (s *Set) addSetting(item *yaml.Node) error {
	var given apitypes.RuleSetting
	if err := decode(item, &given); err != nil {
		return err
	}
	if slices.ContainsFunc(s.Settings, given.Replaces) {
		return mistake("rule", "an earlier item sets %s", given.Rule)
	}
	s.Settings = append(s.Settings, given)
	return ValidateSetting(given)
}

// refuseTags keeps YAML from taking an expression's leading "!" for a tag, which would turn the check around.
// A bare one leaves no trace in the node.
func refuseTags(item *yaml.Node, lines []string) error {
	value := valueAt(item, "when")
	if value == nil || value.Line > len(lines) {
		return nil
	}
	line := []rune(lines[value.Line-1])
	if value.Column <= len(line) && line[value.Column-1] == '!' {
		return mistake("when", "put it in quotes, since YAML takes a leading ! for a tag")
	}
	return nil
}

// decode refuses the keys that a struct does not have.
func decode[T any](item *yaml.Node, into *T) error {
	var known []string
	for f := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		known = append(known, name)
	}
	for pair := range slices.Chunk(item.Content, 2) {
		key := pair[0]
		if !slices.Contains(known, key.Value) && key.Value != "<<" {
			return mistake(key.Value, "no such key: expected one of %s", strings.Join(known, ", "))
		}
	}
	return item.Decode(into)
}

func valueAt(item *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(item.Content, 2) {
		if len(pair) == 2 && pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// lineOf gives the line of the field that has a mistake, or else of its item.
func lineOf(item *yaml.Node, err error) int {
	m, is := errors.AsType[*Mistake](err)
	if !is || valueAt(item, m.Field) == nil {
		return item.Line
	}
	value := valueAt(item, m.Field)
	if value.Style&yaml.LiteralStyle != 0 {
		return value.Line + m.Line
	}
	return value.Line
}

// FormatFile writes what AddFile reads.
func FormatFile(checks []apitypes.Check, settings []apitypes.RuleSetting) ([]byte, error) {
	items := []any{}
	for _, c := range checks {
		items = append(items, c)
	}
	for _, s := range settings {
		items = append(items, s)
	}
	return yaml.Marshal(items)
}
