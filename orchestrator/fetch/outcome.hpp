#pragma once

namespace culvert::orchestrator {

/// The exit codes of culvert-fetch.
enum class FetchOutcome { done, may_pass, refused, absent };

}  // namespace culvert::orchestrator
