// SPDX-License-Identifier: GPL-2.0
// An exchange's habits in C++: base classes, virtual calls, smart pointers and the containers.
#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "../workload.h"
#include "record.h"

#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace market {

struct Stamped {
	long created = 1;
};

struct Order : Stamped {
	long id = 0;
	double price = 1;
	int quantity = 1;
	bool is_buy = false;
	std::string owner = "someone";
};

struct Level {
	double price = 0;
	long volume = 0;
	std::list<Order> queue;
};

struct Account {
	long balance = 0;
	std::atomic<long> trades{ 0 };
	std::vector<float> history = std::vector<float>(6, 1);
};

struct Fill {
	long order;
	int quantity;
	int venue;
};

struct Rule {
	long calls = 0;

	virtual ~Rule() = default;
	virtual bool allows(const Order &order) = 0;
};

struct SizeRule : Rule {
	int most = 5;

	bool allows(const Order &order) override
	{
		calls++;
		return order.quantity < most;
	}
};

struct BandRule : Rule {
	double low = 0, high = 50;

	bool allows(const Order &order) override
	{
		calls++;
		return order.price > low && order.price < high;
	}
};

struct Book {
	std::map<long, Level> levels;
	std::unordered_map<long, Account> accounts;
	std::vector<std::unique_ptr<Rule> > rules;
	std::vector<Order> pending;
	std::vector<std::shared_ptr<Order> > watched;
	std::deque<Fill> fills;
	std::array<Fill, 8> last{};
	long rejected = 0;

	LSK_NAMED long depth(long from) const;
	LSK_NAMED void check();
	LSK_NAMED void settle();
	LSK_NAMED double exposure() const;
};

long Book::depth(long from) const
{
	auto level = levels.lower_bound(from);
	long sum = 0;

	if (level == levels.end())
		return 0;
	for (const Order &order : level->second.queue)
		sum += order.is_buy ? order.quantity : order.created;
	return sum + level->second.volume;
}

void Book::check()
{
	for (Order &order : pending) {
		for (const auto &rule : rules)
			rejected += !rule->allows(order);
		order.quantity += order.owner.size() & 1;
	}
}

void Book::settle()
{
	for (const Fill &fill : fills) {
		auto found = accounts.find(fill.order);

		if (found == accounts.end())
			continue;
		Account &account = found->second;
		account.balance += fill.quantity;
		account.trades++;
		account.history[fill.venue] += 1;
		last[fill.venue].quantity = fill.quantity;
	}
}

double Book::exposure() const
{
	double sum = 0;

	for (size_t i = 0; i < watched.size(); i++)
		sum += watched[i]->price * pending[i].quantity;
	for (const auto &[id, account] : accounts)
		sum += account.balance + account.history.back();
	for (const auto &level : levels)
		sum += level.second.price;
	return sum;
}

}

using namespace market;

#define FIELD(type, member) RECORD_FIELD("market::" #type, type, member)

static void fields_record()
{
	FIELD(Order, created), FIELD(Order, id), FIELD(Order, price), FIELD(Order, quantity);
	FIELD(Order, is_buy), FIELD(Order, owner);
	FIELD(Level, price), FIELD(Level, volume), FIELD(Level, queue);
	FIELD(Account, balance), FIELD(Account, trades), FIELD(Account, history);
	FIELD(Fill, order), FIELD(Fill, quantity), FIELD(Fill, venue);
	FIELD(Rule, calls), FIELD(SizeRule, calls), FIELD(SizeRule, most);
	FIELD(BandRule, calls), FIELD(BandRule, low), FIELD(BandRule, high);
	FIELD(Book, levels), FIELD(Book, accounts), FIELD(Book, rules), FIELD(Book, pending);
	FIELD(Book, watched), FIELD(Book, fills), FIELD(Book, last), FIELD(Book, rejected);
	printf("field\tmarket::Rule\t_vptr\t0\t8\n");
}

template <typename T> static void rule_add(Book &book, const char *name)
{
	auto rule = std::make_unique<T>();

	RECORD_OBJECT(name, rule.get());
	RECORD_OBJECT("market::Rule", static_cast<Rule *>(rule.get()));
	book.rules.push_back(std::move(rule));
}

static void book_fill(Book &book)
{
	book.pending.resize(150);
	for (long i = 0; i < 150; i++) {
		Level &level = book.levels[i * 7 % 60];

		level.queue.emplace_back().is_buy = i % 3;
		book.watched.push_back(std::make_shared<Order>());
		book.fills.push_back({ i * 5 % 130, 3, (int)i % 6 });
		RECORD_OBJECT("market::Level", &level);
		RECORD_OBJECT("market::Order", &level.queue.back());
		RECORD_OBJECT("market::Order", &book.pending[i]);
		RECORD_OBJECT("market::Order", book.watched.back().get());
		RECORD_OBJECT("market::Fill", &book.fills.back());
		RECORD_OBJECT("market::Account", &book.accounts[i * 3]);
		RECORD_ARRAY("float", book.accounts[i * 3].history.data(), 6);
	}
	rule_add<SizeRule>(book, "market::SizeRule");
	rule_add<BandRule>(book, "market::BandRule");
	RECORD_OBJECT("market::Book", &book);
	for (Fill &fill : book.last)
		RECORD_OBJECT("market::Fill", &fill);
}

int main(int argc, char **argv)
{
	uint64_t rounds = lsk_amount_get(argc, argv, "ROUNDS");
	auto book = std::make_unique<Book>();
	double sum = 0;

	book_fill(*book);
	fields_record();
	record_mark();
	while (rounds--) {
		for (long price = 0; price < 150; price++)
			sum += book->depth(price % 64);
		book->check();
		book->settle();
		sum += book->exposure();
	}
	record_mark();
	return !sum;
}
