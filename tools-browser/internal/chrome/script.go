package chrome

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
	"example.com/toolports.git/tools-browser/internal/page"
)

//go:embed inpage.js
var inPage string

// ErrMoved says that an element has gone since it was looked at. Nothing was done to it.
var ErrMoved = errors.New("the page changed meanwhile")

type outcome struct {
	Result           value
	ExceptionDetails *exception
}

// group names the page's objects that are held for a command.
const group = "toolports"

func (t *Tab) release() { t.send("Runtime.releaseObjectGroup", cdp.Params{"objectGroup": group}) }

// ownWorld returns the id of our world in a frame.
func (t *Tab) ownWorld(ctx context.Context, frame string) (int, error) {
	var world struct{ ExecutionContextID int }
	err := t.call(ctx, "Page.createIsolatedWorld", cdp.Params{"frameId": frame, "worldName": group}, &world)
	return world.ExecutionContextID, err
}

// runInFrame calls a function of inpage.js.
func (t *Tab) runInFrame(ctx context.Context, frame, function string, result any, args ...any) error {
	world, err := t.ownWorld(ctx, frame)
	if err != nil {
		return err
	}
	return t.run(ctx, world, function, result, asArguments(args))
}

// runOn is runInFrame with an element as the first argument.
func (v *View) runOn(ctx context.Context, n *page.Node, function string, result any, args ...any) error {
	t := v.tab
	world, err := t.ownWorld(ctx, n.Frame())
	if err != nil {
		return moved(err)
	}
	defer t.release()
	element, err := v.resolve(ctx, n, world)
	if err != nil {
		return err
	}
	return t.run(ctx, world, function, result, append([]cdp.Params{{"objectId": element}}, asArguments(args)...))
}

func asArguments(values []any) []cdp.Params {
	args := []cdp.Params{}
	for _, v := range values {
		args = append(args, cdp.Params{"value": v})
	}
	return args
}

func (t *Tab) run(ctx context.Context, world int, function string, result any, args []cdp.Params) error {
	source := fmt.Sprintf("(...args) => {\n%s\nreturn %s(...args) }", strings.ReplaceAll(inPage, "\nexport ", "\n"), function)
	var o outcome
	err := t.call(ctx, "Runtime.callFunctionOn", cdp.Params{
		"executionContextId": world, "functionDeclaration": source, "arguments": args, "awaitPromise": true, "returnByValue": true,
	}, &o)
	switch {
	case err != nil:
		return err
	case o.ExceptionDetails != nil:
		return core.Errorf(core.ErrFailed, "this element does not take that step")
	case result == nil:
		return nil
	}
	return json.Unmarshal(o.Result.Value, result)
}

// resolve returns a handle on a node, in a world, or with zero in the page's own.
func (v *View) resolve(ctx context.Context, n *page.Node, world int) (string, error) {
	params := cdp.Params{"backendNodeId": n.ID, "objectGroup": group}
	if world != 0 {
		params["executionContextId"] = world
	}
	var answer struct{ Object value }
	err := v.call(ctx, "DOM.resolveNode", params, &answer)
	return answer.Object.ObjectID, err
}

// call is for a command that names a node. In another document, its id may be another node's.
func (v *View) call(ctx context.Context, method string, params cdp.Params, result any) error {
	err := v.tab.call(ctx, method, params, result)
	if err == nil && v.tab.currentDocument() != v.Document {
		return ErrMoved
	}
	return moved(err)
}

func moved(err error) error {
	if _, refused := errors.AsType[*cdp.Error](err); refused {
		return ErrMoved
	}
	return err
}

// A ScriptError is what the model's script threw.
type ScriptError string

func (e ScriptError) Error() string { return string(e) }

// Evaluate runs code as the page's console would, and returns its value as text. If that
// is a function it is called, with the element if there is one.
func (v *View) Evaluate(ctx context.Context, code string, element *page.Node) (string, error) {
	text, err := v.evaluate(ctx, code, element)
	if errors.Is(err, ScriptError("Uncaught SyntaxError: Illegal return statement")) {
		// It is a function's body, and none of it has run.
		return v.evaluate(ctx, "async () => {\n"+code+"\n}", element)
	}
	return text, err
}

func (v *View) evaluate(ctx context.Context, code string, element *page.Node) (string, error) {
	t := v.tab
	defer t.release()
	args := []cdp.Params{}
	var o outcome
	if element == nil {
		if err := t.call(ctx, "Runtime.evaluate", cdp.Params{"expression": code, "replMode": true, "awaitPromise": true, "objectGroup": group}, &o); err != nil {
			return "", err
		}
	} else {
		handle, err := v.resolve(ctx, element, 0)
		if err != nil {
			return "", err
		}
		args = append(args, cdp.Params{"objectId": handle})
		// It is made in the element's own frame, since a handle cannot cross to another.
		if err := t.callOn(ctx, handle, "function () { return (\n"+strings.TrimRight(code, "; \n")+"\n) }", nil, false, &o); err != nil {
			return "", err
		}
	}
	if o.ExceptionDetails == nil && o.Result.ObjectID != "" {
		if err := t.callOn(ctx, o.Result.ObjectID, asText, args, true, &o); err != nil {
			return "", err
		}
	}
	if o.ExceptionDetails != nil {
		return "", ScriptError(core.Clip(o.ExceptionDetails.String(), maxMessageBytes))
	}
	return o.Result.String(), nil
}

// asText calls a function and awaits a promise. JSON has no form for an element.
const asText = `async function (...args) {
	const value = await (typeof this === "function" ? this(...args) : this);
	const plain = (_, v) => v instanceof Element ? v.outerHTML : v instanceof NodeList || v instanceof Set || v instanceof Map ? [...v] : v;
	return typeof value === "object" ? JSON.stringify(value, plain) : String(value);
}`

func (t *Tab) callOn(ctx context.Context, object, function string, args []cdp.Params, byValue bool, o *outcome) error {
	*o = outcome{}
	return t.call(ctx, "Runtime.callFunctionOn", cdp.Params{
		"objectId": object, "functionDeclaration": function, "arguments": append([]cdp.Params{}, args...),
		"awaitPromise": true, "returnByValue": byValue, "objectGroup": group,
	}, o)
}
