#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace shim {

// Calls that wait on the network and cannot be cancelled, each on a thread that nobody waits for.
template <class Answer>
class DetachedCalls {
 public:
  // `on_answer` runs on any thread, and never after `stop`.
  explicit DetachedCalls(std::function<void()> on_answer) {
    shared_->on_answer = std::move(on_answer);
  }
  DetachedCalls(const DetachedCalls&) = delete;
  DetachedCalls& operator=(const DetachedCalls&) = delete;
  ~DetachedCalls() { stop(); }

  // If the system has no thread to give, the answer is `failure(reason)`.
  template <class Work, class Failure>
  void run(Work work, Failure failure) {
    try {
      std::thread([shared = shared_, work = std::move(work)] {
        try {
          shared->post(work());
        } catch (const std::bad_alloc&) {
          return;  // The attempt times out, and another follows.
        }
      }).detach();
    } catch (const std::system_error& error) {
      post(failure(error.what()));
    }
  }

  void post(Answer answer) { shared_->post(std::move(answer)); }

  std::vector<Answer> take_answers() {
    const std::lock_guard lock(shared_->mutex);
    return std::exchange(shared_->answers, {});
  }

  void stop() {
    const std::lock_guard lock(shared_->mutex);
    shared_->on_answer = nullptr;
  }

 private:
  struct Shared {
    std::mutex mutex;  // Guards what follows.
    std::function<void()> on_answer;
    std::vector<Answer> answers;

    void post(Answer answer) {
      const std::lock_guard lock(mutex);
      if (!on_answer) return;
      answers.push_back(std::move(answer));
      on_answer();
    }
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace shim
