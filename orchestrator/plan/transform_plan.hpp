#pragma once

#include "orchestrator/plan/stream_draft.hpp"

namespace culvert::orchestrator {

/// Completes a stream whose mode, cursor and key are settled: chooses its rows and fields and their
/// shape, and says what each end is to be told. Throws a configuration Error.
PlannedStream plan_transform(const StreamDraft& draft);

}  // namespace culvert::orchestrator
