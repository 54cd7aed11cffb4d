package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"keyrhythm/internal/hint"
	"keyrhythm/internal/paths"
)

const (
	maxFileSize = 1 << 20
	maxFiles    = 100
)

// Load reads config.toml and then conf.d/*.toml, in order of name. With no files, it returns the defaults.
func Load(root paths.Root) (Config, error) {
	files, err := Files(root)
	if err != nil {
		return Config{}, err
	}
	return LoadFiles(files...)
}

// Files lists the configuration's files in the order that they are read.
func Files(root paths.Root) ([]string, error) {
	entries, err := os.ReadDir(root.ConfigFolder())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, hint.New(err.Error(), "make it a folder that the user keyrhythm can read (mode 755)")
	}
	if err != nil {
		if err := danglingLink(root.ConfigFolder()); err != nil {
			return nil, err
		}
	}
	files := []string{root.Config()}
	for _, entry := range entries {
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".toml") && !strings.HasPrefix(name, ".") {
			files = append(files, filepath.Join(root.ConfigFolder(), name))
		}
	}
	if len(files) > maxFiles {
		return nil, hint.New(fmt.Sprintf("%s has over %d files", root.ConfigFolder(), maxFiles-1), "merge some")
	}
	return files, nil
}

// LoadFiles reads files in turn. A later value replaces an earlier one, and lists add up.
func LoadFiles(files ...string) (Config, error) {
	config := Default()
	for _, path := range files {
		text, err := read(path)
		if err == nil {
			err = config.parse(path, text, false)
		}
		if err != nil {
			return Config{}, err
		}
	}
	return config, nil
}

// LoadSaved reads what Format wrote, or any file that was once accepted.
func LoadSaved(path string) (Config, error) {
	config := Default()
	text, err := os.ReadFile(path)
	if err == nil {
		err = config.parse(path, text, true)
	}
	return config, err
}

// read returns a file's text, which is empty if there is no file.
func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, danglingLink(path)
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
		return nil, hint.New(path+" is over 1 MiB", "name a group in place of a long list of users")
	}
	return text, nil
}

// danglingLink tells a path that is not there from one that leads through a link to nothing,
// as when a share is not mounted. The settings behind the link must not fall back to the defaults.
func danglingLink(path string) error {
	for ; ; path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
			return nil
		}
		if target, err := os.Readlink(path); err == nil {
			return hint.New(fmt.Sprintf("%s is a link to %s, which does not exist", path, target), "restore that, or remove the link")
		}
	}
}

// Format returns the settings as one file.
func (c *Config) Format() []byte {
	text := fmt.Appendf(nil, "detector = %q\nself_service = %t\nwithout_password = %q\ngrace = %q\n",
		c.Detector, c.SelfService, c.WithoutPassword, c.Grace)
	for _, key := range scopedKeys {
		value, rules := c.scoped(key).format(key)
		text = fmt.Appendf(text, "%s = %q\n%s", key, value, rules)
	}
	for _, key := range listKeys {
		quoted := slices.Clone(*c.list(key))
		for i := range quoted {
			quoted[i] = strconv.Quote(quoted[i])
		}
		text = fmt.Appendf(text, "%s = [%s]\n", key, strings.Join(quoted, ", "))
	}
	return text
}
