package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"keyrhythm/account"
	"keyrhythm/detector"
	"keyrhythm/internal/hint"
)

// Markers list the services that are exceptions, and the module reads at most 8 KiB of one.
const (
	maxServices    = 100
	maxServiceName = 48
)

var (
	plainKeys  = []string{"detector", "self_service", "without_password", "grace"}
	scopedKeys = []string{"mode", "strictness", "phrase", "remote"}
	listKeys   = []string{"exempt", "auto_enroll", "require", "acknowledge"}
	allKeys    = slices.Concat(scopedKeys, plainKeys, listKeys)
	scopes     = []string{"user", "group", "service"}

	whatExists = "the settings are " + strings.Join(allKeys, ", ") + ", and below them tables such as " +
		"[mode_for.user], [strictness_for.group] and [remote_for.service], where a name with a dot needs quotes"
)

func (c *Config) scoped(key string) scoped {
	return map[string]scoped{"mode": &c.Mode, "strictness": &c.Strictness, "phrase": &c.Phrase, "remote": &c.Remote}[key]
}

func (c *Config) list(key string) *[]string {
	return map[string]*[]string{
		"exempt": &c.Exempt, "auto_enroll": (*[]string)(&c.AutoEnroll), "require": (*[]string)(&c.Require), "acknowledge": &c.Acknowledge,
	}[key]
}

// parse adds one file's settings. Errors name the path and the line.
//
// It walks the syntax tree, because decoding into a struct loses the line of a bad value.
func (c *Config) parse(path string, text []byte, accepted bool) error {
	r := reader{config: c, path: path, accepted: accepted, seen: map[string]bool{}}
	r.parser.Reset(bytes.TrimPrefix(text, []byte("\ufeff")))
	var table []string
	for r.parser.NextExpression() {
		node := r.parser.Expression()
		if node.Kind != unstable.KeyValue {
			table = r.keyOf(nil, node)
		} else if err := r.assign(table, node); err != nil {
			return r.locate(err)
		}
	}
	if err := r.parser.Error(); err != nil {
		if syntax, ok := errors.AsType[*unstable.ParserError](err); ok {
			r.place = r.parser.Range(syntax.Highlight)
		}
		return r.locate(hint.New(err.Error(), `write each setting as name = "value", with the quotes, in UTF-8`))
	}
	return nil
}

type reader struct {
	parser   unstable.Parser
	config   *Config
	path     string
	accepted bool           // the file has been in force, so what is merely suspect stands
	place    unstable.Range // of the key last read
	seen     map[string]bool
}

func (r *reader) locate(err error) error {
	line := r.parser.Shape(r.place).Start.Line
	return hint.New(fmt.Sprintf("%s:%d: %v", r.path, line, err), hint.Of(err, whatExists))
}

func (r *reader) keyOf(table []string, node *unstable.Node) []string {
	key := slices.Clone(table)
	for parts := node.Key(); parts.Next(); {
		part := string(parts.Node().Data)
		if len(key) < 2 { // the third part names a user, group or service, where case matters
			part = strings.ToLower(part)
		}
		key, r.place = append(key, part), parts.Node().Raw
	}
	return key
}

func (r *reader) assign(table []string, node *unstable.Node) error {
	key, value := r.keyOf(table, node), node.Value()
	if value.Kind == unstable.InlineTable {
		for children := value.Children(); children.Next(); {
			if err := r.assign(key, children.Node()); err != nil {
				return err
			}
		}
		return nil
	}
	name := strings.Join(key, ".")
	if r.seen[name] {
		return hint.New(fmt.Sprintf("%q is set twice", name), "remove one of the two lines")
	}
	r.seen[name] = true

	setting, isRule := strings.CutSuffix(key[0], "_for")
	switch {
	case len(key) == 1 && slices.Contains(listKeys, name):
		return r.config.extend(name, value)
	case len(key) == 1:
		return r.config.set(name, string(value.Data))
	case len(key) != 3 || !isRule || !slices.Contains(scopedKeys, setting) || !slices.Contains(scopes, key[1]):
		return fmt.Errorf("unknown setting %q", name)
	case !r.accepted && slices.Contains(allKeys, strings.ToLower(string(r.parser.Raw(r.place)))):
		return hint.New(fmt.Sprintf("%s is below [%s.%s], so it is read as the name of a %s", key[2], key[0], key[1], key[1]),
			"move the line above the first table or, if that is really a name, put it in quotes")
	}
	return r.config.setRule(setting, key[1], key[2], string(value.Data))
}

func (c *Config) set(key, value string) (err error) {
	switch key {
	case "detector":
		c.Detector, err = OneOf(key, value, detector.Names())
	case "self_service":
		value, err = OneOf(key, value, []string{"true", "false"})
		c.SelfService = value == "true"
	case "without_password":
		c.WithoutPassword, err = OneOf(key, value, []WithoutPassword{AskForPassword, SkipCheck})
	case "grace":
		c.Grace, err = ParseDuration(value)
	default:
		if !slices.Contains(scopedKeys, key) {
			return fmt.Errorf("unknown setting %q", key)
		}
		err = c.scoped(key).set(key, "", "", value)
	}
	return err
}

func (c *Config) setRule(setting, scope, name, value string) error {
	if scope == "service" {
		name = strings.ToLower(name) // as libpam has it
	}
	if err := checkName(name); err != nil {
		return err
	}
	if err := c.scoped(setting).set(strconv.Quote(setting+"_for."+scope+"."+name), scope, name, value); err != nil {
		return err
	}
	return c.checkServices()
}

// extend adds to a list. One name needs no brackets.
func (c *Config) extend(key string, value *unstable.Node) error {
	items := []*unstable.Node{value}
	if value.Kind == unstable.Array {
		items = nil
		for children := value.Children(); children.Next(); {
			items = append(items, children.Node())
		}
	}
	list := c.list(key)
	for _, item := range items {
		name := strings.TrimSpace(string(item.Data))
		if item.Kind != unstable.String || strings.Contains(name, ",") {
			return hint.New(key+" must be a list of names", fmt.Sprintf(`write it as %s = ["one", "another"]`, key))
		}
		if key == "exempt" {
			name = strings.ToLower(name)
		}
		if err := checkName(name); err != nil {
			return err
		}
		*list = append(*list, name)
	}
	*list = sorted(*list)
	return c.checkServices()
}

func checkName(name string) error {
	if name == "" || name == "@" || !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return hint.New(fmt.Sprintf("%q is not a name", name), "remove it, or type it again")
	}
	return nil
}

func (c *Config) checkServices() error {
	services := slices.Concat(c.Exempt, names(c.Mode.Service))
	if len(services) > maxServices {
		return hint.New(fmt.Sprintf("exempt and mode_for name over %d services", maxServices), "take pam_keyrhythm.so out of the shared stack instead")
	}
	for _, service := range services {
		if len(service) > maxServiceName || !account.ValidName(service) {
			return hint.New(fmt.Sprintf("%q is not a PAM service", service), fmt.Sprintf("give its file's name in /etc/pam.d, of up to %d bytes", maxServiceName))
		}
	}
	return nil
}
