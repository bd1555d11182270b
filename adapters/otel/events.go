package oteltools

import (
	"context"
	"reflect"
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

// Events returns a sink for [core.Options.OnToolCall]. Several Toolsets may share it.
func Events(opts Options) (func(context.Context, core.ToolCallEvent), error) {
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
	s := &sink{tracer: opts.TracerProvider.Tracer(scope), duration: duration, content: opts.Content}
	return s.record, nil
}

type sink struct {
	tracer   trace.Tracer
	duration metric.Float64Histogram
	content  bool
	known    sync.Map // the set of names that are surely those of tools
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
	if e.Code != "" {
		common = append(common, attribute.String("error.type", string(e.Code)))
	}
	ctx, span := s.tracer.Start(ctx, operation+" "+name,
		trace.WithSpanKind(trace.SpanKindInternal),
		trace.WithTimestamp(e.Time.Add(-e.Duration)),
		trace.WithAttributes(common...),
		trace.WithAttributes(s.details(e)...))
	if e.Code != "" {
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
	optional("gen_ai.tool.call.id", e.CallID)
	optional("gen_ai.conversation.id", e.Conversation)
	if s.content {
		optional("gen_ai.tool.call.arguments", core.CapText(e.Input, maxContentBytes))
		optional("gen_ai.tool.call.result", core.CapText(e.Output, maxContentBytes))
	}
	return attrs
}
