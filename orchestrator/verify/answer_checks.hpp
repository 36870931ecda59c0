#pragma once

// The commands that answer with one message: spec, check and discover.

#include "orchestrator/verify/check.hpp"
#include "protocol/catalog.hpp"

namespace culvert::orchestrator {

class AnswerCheck : public Check {
 public:
  /// The payload of the first answer, or null.
  const Json& answer() const { return answer_; }

 protected:
  AnswerCheck(MessageType type, std::string type_name, std::string key)
      : type_(type), type_name_(std::move(type_name)), key_(std::move(key)) {}

  virtual void check_answer() = 0;

 private:
  void on_message(MessageType type, const Json& message) override;
  void on_success() override;

  MessageType type_;
  std::string type_name_;
  std::string key_;
  bool answered_ = false;
  Json answer_;
};

class SpecCheck : public AnswerCheck {
 public:
  SpecCheck() : AnswerCheck(MessageType::spec, "SPEC", "spec") {}
  std::string summary() const override;

 private:
  void check_answer() override;
};

class StatusCheck : public AnswerCheck {
 public:
  StatusCheck()
      : AnswerCheck(MessageType::connection_status, "CONNECTION_STATUS", "connectionStatus") {}

 private:
  void check_answer() override;
};

class CatalogCheck : public AnswerCheck {
 public:
  CatalogCheck() : AnswerCheck(MessageType::catalog, "CATALOG", "catalog") {}

  const Catalog& catalog() const { return catalog_; }
  std::string summary() const override;

 private:
  void check_answer() override;
  void check_stream(const Stream& stream);

  Catalog catalog_;
};

}  // namespace culvert::orchestrator
