package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"keyrhythm/detector"
	"keyrhythm/internal/hint"
)

const (
	maxFileSize = 1 << 20
	settings    = "the settings are detector, strictness, mode, self_service, without_password and remote, " +
		"and below them the tables [remote_for.user], [remote_for.group] and [remote_for.service], " +
		"where a name with a dot needs quotes"
)

// Load reads a configuration file. With no file, it returns the defaults.
func Load(path string) (Config, error) {
	text, err := Read(path)
	if err != nil {
		return Config{}, err
	}
	return Parse(path, text)
}

// Read returns a configuration file's text, which is empty if there is no file.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var text []byte
	if err == nil {
		defer func() { _ = file.Close() }()
		text, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
	}
	if err != nil {
		return nil, hint.New(err.Error(), "make it a file that the user keyrhythm can read (mode 644)")
	}
	if len(text) > maxFileSize {
		return nil, hint.New(path+" is over 1 MiB", "use [remote_for.group] in place of a long list of users")
	}
	return text, nil
}

// Parse reads a configuration's text. Errors name the path and the line.
//
// It walks the syntax tree, because decoding into a struct loses the line of a bad value.
func Parse(path string, text []byte) (Config, error) {
	r := reader{config: Default(), path: path, seen: map[string]bool{}}
	r.parser.Reset(bytes.TrimPrefix(text, []byte("\ufeff")))
	var table []string
	for r.parser.NextExpression() {
		node := r.parser.Expression()
		if node.Kind != unstable.KeyValue {
			table = r.keyOf(nil, node)
		} else if err := r.assign(table, node); err != nil {
			return Config{}, err
		}
	}
	if err := r.parser.Error(); err != nil {
		if syntax, ok := errors.AsType[*unstable.ParserError](err); ok {
			r.place = r.parser.Range(syntax.Highlight)
		}
		return Config{}, r.locate(hint.New(err.Error(), `write each setting as name = "value", with the quotes, in UTF-8`))
	}
	return r.config, nil
}

type reader struct {
	parser unstable.Parser
	config Config
	path   string
	place  unstable.Range // of the key last read
	seen   map[string]bool
}

func (r *reader) locate(err error) error {
	line := r.parser.Shape(r.place).Start.Line
	return hint.New(fmt.Sprintf("%s:%d: %v", r.path, line, err), hint.Of(err, settings))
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
		return r.locate(hint.New(fmt.Sprintf("%q is set twice", name), "remove one of the two lines"))
	}
	r.seen[name] = true
	if err := r.config.set(key, name, string(value.Data)); err != nil {
		return r.locate(err)
	}
	return nil
}

func (c *Config) set(key []string, name, value string) (err error) {
	exceptions := map[string]map[string]Remote{"user": c.RemoteFor.User, "group": c.RemoteFor.Group, "service": c.RemoteFor.Service}
	switch {
	case name == "detector":
		c.Detector, err = OneOf(name, value, detector.Names())
	case name == "strictness":
		c.Strictness, err = OneOf(name, value, Strictnesses)
	case name == "mode":
		c.Mode, err = OneOf(name, value, Modes)
	case name == "self_service":
		value, err = OneOf(name, value, []string{"true", "false"})
		c.SelfService = value == "true"
	case name == "without_password":
		c.WithoutPassword, err = OneOf(name, value, []WithoutPassword{AskForPassword, SkipCheck})
	case name == "remote":
		c.Remote, err = OneOf(name, value, remotes)
	case len(key) == 3 && key[0] == "remote_for" && exceptions[key[1]] != nil:
		exceptions[key[1]][key[2]], err = OneOf(strconv.Quote(name), value, remotes)
	default:
		err = fmt.Errorf("unknown setting %q", name)
	}
	return err
}

// OneOf returns the choice that value spells, in any letter case.
func OneOf[T ~string](setting, value string, choices []T) (T, error) {
	var names []string
	for _, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(value), string(choice)) {
			return choice, nil
		}
		names = append(names, string(choice))
	}
	return "", hint.New(fmt.Sprintf("%s cannot be %q", setting, value), "use one of: "+strings.Join(names, ", "))
}
