// Package worker runs candidate code: inputs in, outputs out, as languages/runner.py describes
// them. It never sees a case id or an expected answer.
//
// It is compiled as a part of the project's module, so it keeps to the language of Go 1.12.
package worker

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Any is any value.
type Any = interface{}

// Results stands for all that a call returned.
type Results []Any

// All collects the results of a call.
func All(results ...Any) Results { return results }

// Words are the strings for an option that takes a list. The next few give them in other types.
func Words() []string { return strings.Split(os.Getenv("REDACTLOOP_WORDS"), "\n") }

func Patterns() (patterns []*regexp.Regexp) {
	for _, word := range Words() {
		patterns = append(patterns, regexp.MustCompile(word))
	}
	return patterns
}

func Flags() map[string]bool {
	flags := map[string]bool{}
	for _, word := range Words() {
		flags[word] = true
	}
	return flags
}

func Set() map[string]struct{} {
	set := map[string]struct{}{}
	for _, word := range Words() {
		set[word] = struct{}{}
	}
	return set
}

func Masks(mask string) map[string]string {
	masks := map[string]string{}
	for _, word := range Words() {
		masks[word] = mask
	}
	return masks
}

type request struct {
	Functions      []string
	Calls          [][2]json.RawMessage
	Limit, Seconds float64
	Outputs        bool
}

type answer struct {
	output               Any
	seconds              float64
	raised, detail, form string
}

// Serve answers requests until there are none. `variables` are the target's, as pointers.
func Serve(functions map[string]func() Any, variables ...Any) {
	descriptor, _ := strconv.Atoi(os.Args[len(os.Args)-1])
	channel := os.NewFile(uintptr(descriptor), "channel")
	requests, replies := json.NewDecoder(bufio.NewReader(channel)), json.NewEncoder(channel)
	made, patterns := map[string]reflect.Value{}, []string{}
	findPatterns(reflect.ValueOf(variables), 0, &patterns)
	for {
		var asked request
		if requests.Decode(&asked) != nil {
			os.Exit(0)
		}
		for _, name := range asked.Functions {
			if create := functions[name]; create != nil && !made[name].IsValid() {
				made[name] = reflect.ValueOf(create())
			}
			if made[name].Kind() != reflect.Func {
				message := "the target has no function " + name + ` (the "functions" setting)`
				replies.Encode(map[string]Any{"error": message, "missing": true})
				os.Exit(0)
			}
		}
		results, stalled := answerAll(asked, made)
		replies.Encode(map[string]Any{
			"results": results, "restarts": stalled, "effects": []string{},
			"patterns": patterns, "peak_mb": peakMB(),
		})
		patterns = []string{}
		if stalled { // nothing else stops a goroutine
			panic(syscall.Exec(os.Args[0], os.Args, os.Environ()))
		}
	}
}

func answerAll(asked request, functions map[string]reflect.Value) ([][]Any, bool) {
	var lock sync.Mutex
	results, start, done := [][]Any{}, cpuSeconds(), make(chan bool)
	add := func(a answer) {
		if !asked.Outputs {
			a.output = nil
		}
		results = append(results, []Any{a.output, a.seconds, a.raised, a.detail, a.form})
	}
	go func() {
		defer close(done)
		began := time.Now()
		for _, each := range asked.Calls {
			if asked.Seconds > 0 && time.Since(began).Seconds() > asked.Seconds {
				return
			}
			number, _ := strconv.Atoi(string(each[0]))
			answered := call(functions[asked.Functions[number]], each[1])
			lock.Lock()
			add(answered)
			start = cpuSeconds()
			lock.Unlock()
		}
	}()
	for {
		select {
		case <-done:
			return results, false
		case <-time.After(20 * time.Millisecond):
			lock.Lock()
			// A little more than the limit, since reading the input counts here too.
			spent := cpuSeconds() - start
			if asked.Limit > 0 && spent > asked.Limit+0.02 && len(results) < len(asked.Calls) {
				add(answer{seconds: spent})
				return results, true // with the lock, so that the goroutine adds no more
			}
			lock.Unlock()
		}
	}
}

func call(function reflect.Value, sent json.RawMessage) (a answer) {
	defer func() {
		if cause := recover(); cause != nil {
			a = answer{raised: "panic", detail: fmt.Sprintf("panic: %.300v", cause)}
		}
	}()
	kind, isText := function.Type().In(0), sent[0] == '"'
	if function.Type().NumIn() == 1 && function.Type().IsVariadic() {
		kind = kind.Elem()
	}
	given := reflect.New(kind)
	if text := ""; isBytes(kind) && isText {
		json.Unmarshal(sent, &text)
		given.Elem().SetBytes([]byte(text))
	} else if err := json.Unmarshal(sent, given.Interface()); err != nil {
		return answer{raised: "a wrong type", detail: err.Error()}
	}
	var before []byte
	if !isText {
		before, _ = json.Marshal(given.Interface())
	}
	start := cpuSeconds()
	returned := function.Call([]reflect.Value{given.Elem()})
	a.seconds = cpuSeconds() - start

	var results Results
	for _, result := range returned {
		results = append(results, result.Interface())
	}
	if len(results) == 0 {
		results = Results{given.Elem().Interface()} // it works in place
	} else if all, isAll := results[0].(Results); isAll {
		results = all
	}
	if err, failed := results[len(results)-1].(error); failed {
		return answer{nil, a.seconds, "an error", fmt.Sprintf("error: %.300v", err), ""}
	}
	output := reflect.ValueOf(results[0])
	switch {
	case output.Kind() == reflect.String:
		a.output = output.String()
	case output.IsValid() && isBytes(output.Type()):
		a.output = string(output.Bytes())
	case isText:
		a.raised = fmt.Sprintf("a result of type %T", results[0])
		a.detail = fmt.Sprintf("returned %T for a string", results[0])
	default:
		encoded, err := json.Marshal(results[0])
		if err != nil {
			panic(err)
		}
		a.output = json.RawMessage(encoded)
		if after, _ := json.Marshal(given.Interface()); string(after) != string(before) {
			a.form = "in its argument"
		}
	}
	return a
}

func isBytes(kind reflect.Type) bool {
	return kind.Kind() == reflect.Slice && kind.Elem().Kind() == reflect.Uint8
}

// A pattern that is put together at run time cannot be read from the source.
func findPatterns(value reflect.Value, depth int, found *[]string) {
	if depth > 10 || len(*found) >= 5000 || !value.IsValid() {
		return
	}
	switch value.Kind() {
	case reflect.Ptr, reflect.Interface:
		findPatterns(value.Elem(), depth+1, found)
	case reflect.Slice, reflect.Array:
		for i := 0; i < value.Len(); i++ {
			findPatterns(value.Index(i), depth+1, found)
		}
	case reflect.Map:
		for _, key := range value.MapKeys() {
			findPatterns(value.MapIndex(key), depth+1, found)
		}
	case reflect.Struct:
		if value.Type() == reflect.TypeOf((*regexp.Regexp)(nil)).Elem() {
			*found = append(*found, value.FieldByName("expr").String())
			return
		}
		for i := 0; i < value.NumField(); i++ {
			findPatterns(value.Field(i), depth+1, found)
		}
	}
}

func usage() (own syscall.Rusage) {
	syscall.Getrusage(syscall.RUSAGE_SELF, &own)
	return own
}

func cpuSeconds() float64 {
	own := usage()
	return float64(own.Utime.Nano()+own.Stime.Nano()) / 1e9
}

func peakMB() int64 {
	if runtime.GOOS == "darwin" {
		return int64(usage().Maxrss) >> 20
	}
	return int64(usage().Maxrss) >> 10
}
