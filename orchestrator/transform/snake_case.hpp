#pragma once

#include <string>
#include <string_view>

namespace culvert::orchestrator {

/// "order_id" for "OrderID", "orderId" and "Order Id". Underscores stay as they are.
std::string snake_case(std::string_view name);

}  // namespace culvert::orchestrator
