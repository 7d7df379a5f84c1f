// Takes a request to the coordinators of the groups or transactions that it names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/broker/detail/context.hpp>
#include <kwire/broker/detail/hosted_coordinators.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A request as it came. It borrows from the frame.
struct incoming_request {
  reply_address reply;
  coordinator_caller caller;
  bytes_view body;
};

/// A response that is put together from parts, and sent when the last has come.
template <class Response>
struct gathered_response {
  broker_context& context;
  reply_address reply;
  Response message = {};
  std::size_t missing_parts = 1;  ///< The first is that of handing out the others.

  void finish_part() {
    if (--missing_parts == 0) context.respond(reply, std::move(message));
  }
};

template <class Response>
auto gather_for(broker_context& context, const reply_address& reply) {
  return std::make_shared<gathered_response<Response>>(gathered_response<Response>{context, reply});
}

template <class Element>
void move_to_end(std::vector<Element>& to, std::vector<Element>& from) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

template <class Coordinator>
class coordinator_routing {
 public:
  coordinator_routing(broker_context& context, hosted_coordinators<Coordinator>& hosted) noexcept
      : context_(context), hosted_(hosted) {}

  /// For a request about one group or transactional id.
  template <class Request>
  void to_one(const incoming_request& in, const Request& request, std::string_view key) {
    const auto done = [this, reply = in.reply,
                       body = std::string(in.body)](answer_to<Request> got) {
      if (!got) return context_.refuse(reply, body, got.error().code);
      return context_.respond(reply, std::move(*got));
    };
    hosted_.ask(hosted_.partition_of(key), in.caller, request, done);
  }

  /// For a request with a list of `entries`, each about the id that `key_in` gives. Each gets an
  /// element of `results`, which `refusal(entry)` prepares for the case that there is no answer: it
  /// returns a function from the code to that element.
  template <class Request, class Entry, class Response, class Result, class KeyIn, class Refusal>
  void to_each(const incoming_request& in, Request request, array_view<Entry> Request::* entries,
               std::vector<Result> Response::* results, const KeyIn& key_in,
               const Refusal& refusal) {
    std::map<std::int32_t, std::vector<Entry>> shares;
    for (const Entry entry : request.*entries) {
      shares[hosted_.partition_of(key_in(entry))].push_back(entry);
    }
    const auto whole = gather_for<Response>(context_, in.reply);
    for (const auto& [index, share] : shares) {
      std::vector<decltype(refusal(share.front()))> refusals;
      refusals.reserve(share.size());
      for (const Entry& entry : share) refusals.push_back(refusal(entry));
      request.*entries = share;
      ++whole->missing_parts;
      hosted_.ask(index, in.caller, request, [whole, results, refusals](answer_to<Request> got) {
        std::vector<Result>& merged = whole->message.*results;
        if (got) {
          move_to_end(merged, (*got).*results);
        } else {
          for (const auto& refuse : refusals) merged.push_back(refuse(got.error().code));
        }
        whole->finish_part();
      });
    }
    whole->finish_part();
  }

  /// For a request that lists what this broker coordinates. `merge(whole, part)` adds an answer.
  template <class Request, class Merge>
  void to_all(const incoming_request& in, const Request& request, Merge merge) {
    const auto whole = gather_for<response_to<owning_of<Request>>>(context_, in.reply);
    for (const auto& shard : hosted_.shards()) {
      ++whole->missing_parts;
      hosted_.ask(shard.first, in.caller, request, [whole, merge](answer_to<Request> got) {
        const error_code code = got ? got->error_code : got.error().code;
        if (code != error_code::none) whole->message.error_code = code;
        if (got) merge(whole->message, *got);
        whole->finish_part();
      });
    }
    whole->finish_part();
  }

 private:
  broker_context& context_;
  hosted_coordinators<Coordinator>& hosted_;
};

}  // namespace KWIRE_NAMESPACE::detail
