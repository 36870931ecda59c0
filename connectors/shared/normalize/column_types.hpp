// Which type a column gets, at first and when the source's type changes.

#pragma once

#include "connectors/shared/normalize/database_traits.hpp"
#include "protocol/schema.hpp"

namespace culvert {

/// Gives `column` the type in which the database stores `field`.
void assign_type(Column& column, const Field& field, const DatabaseTraits& database);

/// Gives a column that has values a type that holds them all, and those of `field` as far as the
/// database's limits allow.
void widen_type(Column& column, const Field& field, const DatabaseTraits& database);

}  // namespace culvert
