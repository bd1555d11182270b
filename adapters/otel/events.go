package oteltools

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"example.com/toolports.git/core"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
)

const (
	scope     = "example.com/toolports.git/adapters/otel"
	operation = "execute_tool"
	// otherTool stands for a name that the model made up, of which there could
	// be any number, in span names and metrics.
	otherTool = "_OTHER"
	// maxContentBytes keeps a span within what collectors accept.
	maxContentBytes = 32 << 10
)

// Options configures [Events]. Every field is optional.
type Options struct {
	// The providers default to the global ones.
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// Content adds each call's arguments and result to its span, up to 32 KiB of
	// each. They may hold secrets. It needs [core.Options.EventContent] as well.
	Content bool
}

// Events returns a sink for [core.Options.OnToolCall]. Several Toolsets may share it. It
// makes each span when the call has ended, so nothing nests in it; see [Trace].
func Events(opts Options) (func(context.Context, core.ToolCallEvent), error) {
	s, err := newSink(opts)
	if err != nil {
		return nil, err
	}
	return s.record, nil
}

// Hooks are for the fields of the same names in [core.Options]. Set both or neither.
type Hooks struct {
	CallContext func(context.Context, core.Call) context.Context
	OnToolCall  func(context.Context, core.ToolCallEvent)
}

// Trace is [Events] with each span open during its call. The spans that a tool or an
// approver starts, and those of the calls that a tool makes, are its children.
func Trace(opts Options) (Hooks, error) {
	s, err := newSink(opts)
	if err != nil {
		return Hooks{}, err
	}
	return Hooks{CallContext: s.start, OnToolCall: s.record}, nil
}

func newSink(opts Options) (*sink, error) {
	if opts.TracerProvider == nil {
		opts.TracerProvider = otel.GetTracerProvider()
	}
	if opts.MeterProvider == nil {
		opts.MeterProvider = otel.GetMeterProvider()
	}
	duration, err := opts.MeterProvider.Meter(scope).Float64Histogram("gen_ai.execute_tool.duration",
		metric.WithUnit("s"),
		metric.WithDescription("How long tool calls take, any wait for approval included."),
		metric.WithExplicitBucketBoundaries(0.001, 0.005, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300))
	if err != nil {
		return nil, err
	}
	return &sink{tracer: opts.TracerProvider.Tracer(scope), duration: duration, content: opts.Content}, nil
}

type sink struct {
	tracer   trace.Tracer
	duration metric.Float64Histogram
	content  bool
	known    sync.Map // the set of names that are surely those of tools
}

// A spanKey finds the span that a sink has opened for the call in progress.
type spanKey struct{ *sink }

// start opens a span, which is named at its end, when it is known whether there is such a tool.
func (s *sink) start(ctx context.Context, _ core.Call) context.Context {
	ctx, span := s.tracer.Start(ctx, operation, trace.WithSpanKind(trace.SpanKindInternal), trace.WithAttributes(attribute.String("gen_ai.operation.name", operation)))
	return context.WithValue(ctx, spanKey{s}, span)
}

func (s *sink) record(ctx context.Context, e core.ToolCallEvent) {
	if e.Phase == core.Started {
		return
	}
	name := s.boundedName(e)
	common := []attribute.KeyValue{
		attribute.String("gen_ai.operation.name", operation),
		attribute.String("gen_ai.tool.type", "function"),
	}
	failed := e.Code != "" && e.Phase != core.Waiting
	if failed {
		common = append(common, attribute.String("error.type", string(e.Code)))
	}
	span, isOpen := ctx.Value(spanKey{s}).(trace.Span)
	attributes := slices.Concat(common, s.details(e))
	if isOpen {
		span.SetName(operation + " " + name)
		span.SetAttributes(attributes...)
	} else {
		ctx, span = s.tracer.Start(ctx, operation+" "+name,
			trace.WithSpanKind(trace.SpanKindInternal), trace.WithTimestamp(e.Time.Add(-e.Duration)), trace.WithAttributes(attributes...))
	}
	if failed {
		span.SetStatus(codes.Error, string(e.Code))
	}
	span.End(trace.WithTimestamp(e.Time))
	s.duration.Record(ctx, e.Duration.Seconds(), metric.WithAttributes(append(common, attribute.String("gen_ai.tool.name", name))...))
}

// boundedName returns the tool's name, or a fixed one if there is no such tool, so that
// a model cannot make up names without limit. A missing tool's event has the code
// not_found, and no effects.
func (s *sink) boundedName(e core.ToolCallEvent) string {
	if _, known := s.known.Load(e.Tool); known {
		return e.Tool
	}
	effects := e.Effects
	if len(effects.Resources) == 0 {
		effects.Resources = nil
	}
	if e.Code == core.ErrNotFound && reflect.ValueOf(effects).IsZero() {
		return otherTool
	}
	s.known.Store(e.Tool, true)
	return e.Tool
}

// details returns the attributes of an event. It leaves out the resources, since a path
// or an address is the user's content.
func (s *sink) details(e core.ToolCallEvent) []attribute.KeyValue {
	attrs := []attribute.KeyValue{
		attribute.String("gen_ai.tool.name", e.Tool),
		attribute.Bool("toolports.read_only", e.Effects.ReadOnly),
		attribute.Bool("toolports.replayed", e.Replayed),
		attribute.Int("toolports.input.bytes", e.InputBytes),
		attribute.Int("toolports.output.bytes", e.OutputBytes),
	}
	optional := func(key, value string) {
		if value != "" {
			attrs = append(attrs, attribute.String(key, value))
		}
	}
	if e.Phase == core.Waiting {
		attrs = append(attrs, attribute.Bool("toolports.pending", true))
	}
	optional("gen_ai.tool.call.id", e.CallID)
	optional("gen_ai.conversation.id", e.Conversation)
	if s.content {
		optional("gen_ai.tool.call.arguments", core.CapText(e.Input, maxContentBytes))
		optional("gen_ai.tool.call.result", core.CapText(e.Output, maxContentBytes))
	}
	return attrs
}
