package oteltools

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
)

const workTime = 2 * time.Millisecond

type observed struct {
	set     *core.Toolset
	tracer  trace.Tracer
	spans   *tracetest.SpanRecorder
	metrics *sdkmetric.ManualReader
}

func observe(t *testing.T, content bool) observed {
	t.Helper()
	o := observed{spans: tracetest.NewSpanRecorder(), metrics: sdkmetric.NewManualReader()}
	tracers := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(o.spans))
	o.tracer = tracers.Tracer("test")
	sink, err := Events(Options{TracerProvider: tracers, MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(o.metrics)), Content: content})
	if err != nil {
		t.Fatal(err)
	}
	type input struct {
		Text string `json:"text,omitempty"`
	}
	echo := func(_ context.Context, in input) (core.Result, error) {
		time.Sleep(workTime)
		return core.Result{Text: in.Text}, nil
	}
	o.set, err = core.NewToolset(core.Options{OnToolCall: sink, EventContent: true, Policy: core.ReadOnly()}, []core.ToolDefinition{
		core.NewTool(core.Spec[input]{Name: "echo", Run: echo, EffectsOf: func(in input) core.Effects { return core.LocalRead().On("path", in.Text) }}),
		core.NewTool(core.Spec[input]{Name: "write", Run: echo}),
		core.NewTool(core.Spec[input]{Name: "find", Effects: core.LocalRead(), Run: func(context.Context, input) (core.Result, error) {
			return core.Result{}, core.Errorf(core.ErrNotFound, "no such file")
		}}),
	})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func valueOf(attrs []attribute.KeyValue, key attribute.Key) string {
	set := attribute.NewSet(attrs...)
	value, _ := set.Value(key)
	return value.AsString()
}

func TestSpan(t *testing.T) {
	o := observe(t, false)
	ctx, parent := o.tracer.Start(t.Context(), "agent")
	o.set.CallAll(ctx, []core.Call{{ID: "id1", Conversation: "c", Tool: "echo"}, {Tool: "write"}})
	spans := o.spans.Ended()
	if len(spans) != 2 {
		t.Fatalf("there are %d spans", len(spans))
	}
	ok, denied := spans[0], spans[1]
	if ok.Name() != "execute_tool echo" || ok.SpanKind() != trace.SpanKindInternal || ok.Status().Code != codes.Unset ||
		ok.Parent().SpanID() != parent.SpanContext().SpanID() || ok.EndTime().Sub(ok.StartTime()) < workTime {
		t.Errorf("the span is %+v", tracetest.SpanStubFromReadOnlySpan(ok))
	}
	for key, want := range map[attribute.Key]string{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "echo", "gen_ai.tool.type": "function",
		"gen_ai.tool.call.id": "id1", "gen_ai.conversation.id": "c", "error.type": "",
	} {
		if got := valueOf(ok.Attributes(), key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if denied.Status().Code != codes.Error || valueOf(denied.Attributes(), "error.type") != "denied" {
		t.Errorf("the denial is %+v", tracetest.SpanStubFromReadOnlySpan(denied))
	}
}

func TestContentOnlyOnRequest(t *testing.T) {
	for content, want := range map[bool]int{false: 0, true: 2} {
		o := observe(t, content)
		o.set.CallAll(t.Context(), []core.Call{{Tool: "echo", Input: []byte(`{"text":"CANARY"}`)}})
		got := 0
		for _, attr := range o.spans.Ended()[0].Attributes() {
			got += strings.Count(attr.Value.AsString(), "CANARY")
		}
		if got != want {
			t.Errorf("with Content=%v the text appears %d times, want %d", content, got, want)
		}
	}
}

func TestDurationsHaveBoundedLabels(t *testing.T) {
	o := observe(t, false)
	o.set.CallAll(t.Context(), []core.Call{{Tool: "echo"}, {Tool: "echo"}, {Tool: "write"}, {Tool: "find"}, {Tool: "made_up"}, {Tool: "another"}})
	var data metricdata.ResourceMetrics
	if err := o.metrics.Collect(t.Context(), &data); err != nil {
		t.Fatal(err)
	}
	m := data.ScopeMetrics[0].Metrics[0]
	counts, seconds := map[string]uint64{}, 0.0
	for _, p := range m.Data.(metricdata.Histogram[float64]).DataPoints {
		attrs := p.Attributes.ToSlice()
		counts[fmt.Sprint(valueOf(attrs, "gen_ai.tool.name"), "/", valueOf(attrs, "error.type"))] = p.Count
		seconds += p.Sum
	}
	want := map[string]uint64{"echo/": 2, "write/denied": 1, "find/not_found": 1, "_OTHER/not_found": 2}
	if m.Name != "gen_ai.execute_tool.duration" || m.Unit != "s" || !maps.Equal(counts, want) || seconds < 2*workTime.Seconds() {
		t.Errorf("%s (%s) has %v, and %v in all", m.Name, m.Unit, counts, seconds)
	}
}

func TestASpanWrapsItsCall(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	hooks, err := Trace(Options{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))})
	if err != nil {
		t.Fatal(err)
	}
	relay := core.NewTool(core.Spec[struct{}]{Name: "relay", Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
		_, _ = core.ToolsetFrom(ctx).Call(ctx, core.Call{Tool: "made_up"})
		return core.Result{}, nil
	}})
	set, _ := core.NewToolset(core.Options{CallContext: hooks.CallContext, OnToolCall: hooks.OnToolCall}, []core.ToolDefinition{relay})
	if _, err := set.Call(t.Context(), core.Call{Tool: "relay"}); err != nil || len(spans.Ended()) != 2 {
		t.Fatalf("%d spans, %v", len(spans.Ended()), err)
	}
	inner, outer := spans.Ended()[0], spans.Ended()[1]
	if inner.Name() != "execute_tool _OTHER" || outer.Name() != "execute_tool relay" || inner.Parent().SpanID() != outer.SpanContext().SpanID() {
		t.Errorf("%q is not a child of %q", inner.Name(), outer.Name())
	}
	if inner.Status().Code != codes.Error || outer.Status().Code == codes.Error {
		t.Errorf("the statuses are %v and %v", inner.Status(), outer.Status())
	}
}
