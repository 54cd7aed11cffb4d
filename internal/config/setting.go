package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyrhythm/internal/hint"
)

// Setting is a value that can differ by user, group and service.
type Setting[T ~string] struct {
	Default              T
	User, Group, Service map[string]T

	choices []T // from laxest to strictest
}

func newSetting[T ~string](value T, choices []T) Setting[T] {
	return Setting[T]{value, map[string]T{}, map[string]T{}, map[string]T{}, choices}
}

// For returns the user's value, else the strictest of their groups', else the service's, else the machine's.
func (s *Setting[T]) For(user string, groups []string, service string) T {
	personal, _ := s.personal(user, groups)
	return cmp.Or(personal, s.Service[service], s.Default)
}

func (s *Setting[T]) personal(user string, groups []string) (value T, ok bool) {
	if value, ok = s.User[user]; ok {
		return value, true
	}
	for _, group := range groups {
		value = s.Strictest(value, s.Group[group])
	}
	return value, value != ""
}

// ForUnknownGroups is For where the user may be in any group, or in none.
func (s *Setting[T]) ForUnknownGroups(user, service string) T {
	return s.Strictest(s.For(user, nil, service), s.For(user, names(s.Group), service))
}

// ForAnyService is the strictest value that For gives the user at any service.
func (s *Setting[T]) ForAnyService(user string, groups []string) T {
	value := s.For(user, groups, "")
	for service := range s.Service {
		value = s.Strictest(value, s.For(user, groups, service))
	}
	return value
}

// Strictest returns the stricter of two values. An empty one is the laxest.
func (s *Setting[T]) Strictest(a, b T) T {
	if slices.Index(s.choices, b) > slices.Index(s.choices, a) {
		return b
	}
	return a
}

// scoped is a Setting of any type, for reading and writing files.
type scoped interface {
	set(label, scope, name, value string) error
	format(key string) (value, rules string)
}

func (s *Setting[T]) rules() map[string]map[string]T {
	return map[string]map[string]T{"user": s.User, "group": s.Group, "service": s.Service}
}

func (s *Setting[T]) set(label, scope, name, value string) error {
	chosen, err := OneOf(label, value, s.choices)
	if scope == "" {
		s.Default = chosen
	} else {
		s.rules()[scope][name] = chosen
	}
	return err
}

func (s *Setting[T]) format(key string) (value, rules string) {
	for _, scope := range scopes {
		for _, name := range names(s.rules()[scope]) {
			rules += fmt.Sprintf("%s_for.%s.%q = %q\n", key, scope, name, s.rules()[scope][name])
		}
	}
	return string(s.Default), rules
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
