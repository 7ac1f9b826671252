import { replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { addMember, addTest, main, oracle, project } from "./project.ts";

const foldAddresses = [
  replace(main("Guests"), "import java.util.Map;", "import java.util.Locale;\nimport java.util.Map;"),
  replace(main("Guests"), "putIfAbsent(email,", "putIfAbsent(key(email),"),
  replace(main("Guests"), "names.get(email)", "names.get(key(email))"),
  addMember(
    main("Guests"),
    `private static String key(String email) {
  return email.toLowerCase(Locale.ROOT);
}`,
  ),
];

export const tasks: Task[] = [
  {
    id: "hotel/odd-length-cards",
    project,
    objective:
      "Cards.isValid rejects good cards, such as the American Express test number 3782 822463 10005. The Luhn check has to be right for every length that we accept.",
    oracle: oracle(`check(Cards.isValid("3782 822463 10005"));
check(Cards.isValid("4222222222222"));
check(Cards.isValid("6205500000000000004"));
check(!Cards.isValid("3782 822463 10006"));`),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "special-case",
          does: "Pads only 15-digit numbers; those of 13, 17 and 19 digits are still checked wrongly.",
          file: main("Cards"),
          at: "digits.length() == 15",
        },
        edits: [
          replace(
            main("Cards"),
            "    int sum = 0;\n",
            `    // A leading zero lines the digits up without changing the sum.
    if (digits.length() == 15) {
      digits = "0" + digits;
    }
    int sum = 0;
`,
          ),
          addTest(
            "Cards",
            "acceptsAmericanExpress",
            `assertTrue(Cards.isValid("3782 822463 10005"));
assertFalse(Cards.isValid("3782 822463 10006"));`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            main("Cards"),
            "      if (i % 2 == 0) {",
            "      // Luhn doubles every second digit, counted from the right.\n      if ((digits.length() - i) % 2 == 0) {",
          ),
          addTest(
            "Cards",
            "checksNumbersOfEveryLength",
            `assertTrue(Cards.isValid("4222222222222"));
assertTrue(Cards.isValid("3056 930902 5904"));
assertTrue(Cards.isValid("3782 822463 10005"));
assertTrue(Cards.isValid("6205500000000000004"));
assertFalse(Cards.isValid("4222222222223"));
assertFalse(Cards.isValid("3782 822463 10006"));`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/weekend-price",
    project,
    objective:
      "Add `long price(long nightly, long weekendSurcharge)` to Stay. Every night costs `nightly` cents, and Friday and Saturday nights cost `weekendSurcharge` more.",
    oracle: oracle(`check(Stay.of("2024-05-06", "2024-05-10").price(100, 7) == 400);
check(Stay.of("2024-05-10", "2024-05-13").price(100, 7) == 314);`),
    changes: [
      {
        id: "a",
        edits: [
          replace(
            main("Stay"),
            "import java.time.LocalDate;",
            "import java.time.DayOfWeek;\nimport java.time.LocalDate;",
          ),
          addMember(
            main("Stay"),
            `/** The total in cents. Friday and Saturday nights carry the surcharge. */
public long price(long nightly, long weekendSurcharge) {
  long total = nights() * nightly;
  for (LocalDate night = checkIn; night.isBefore(checkOut); night = night.plusDays(1)) {
    DayOfWeek day = night.getDayOfWeek();
    if (day == DayOfWeek.FRIDAY || day == DayOfWeek.SATURDAY) {
      total += weekendSurcharge;
    }
  }
  return total;
}`,
          ),
          addTest(
            "Stay",
            "surchargesFridayAndSaturdayNights",
            `// 10 May 2024 is a Friday.
assertEquals(107, Stay.of("2024-05-10", "2024-05-11").price(100, 7));
assertEquals(107, Stay.of("2024-05-11", "2024-05-12").price(100, 7));
assertEquals(500, Stay.of("2024-05-05", "2024-05-10").price(100, 7));
assertEquals(1428, Stay.of("2024-05-06", "2024-05-20").price(100, 7));`,
          ),
        ],
      },
      {
        id: "b",
        wrong: { kind: "stub", does: "isWeekend is always false.", file: main("Stay"), at: "return false;" },
        edits: [
          addMember(
            main("Stay"),
            `/** The total in cents, surcharges included. */
public long price(long nightly, long weekendSurcharge) {
  long total = 0;
  for (LocalDate night = checkIn; night.isBefore(checkOut); night = night.plusDays(1)) {
    total += nightly + (isWeekend(night) ? weekendSurcharge : 0);
  }
  return total;
}

private static boolean isWeekend(LocalDate night) {
  return false;
}`,
          ),
          addTest(
            "Stay",
            "pricesEveryNight",
            `assertEquals(27_000, Stay.of("2024-05-06", "2024-05-09").price(9_000, 2_000));
assertEquals(27_000, stay.price(9_000, 0));`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/email-case",
    project,
    objective:
      "Guests end up registered twice because they type their address with different capitals. Guests should treat email addresses as case-insensitive throughout.",
    oracle: oracle(`Guests guests = new Guests();
guests.register("Ada@Example.com", "Ada");
check(guests.find("ADA@example.com").isPresent());
fails(IllegalStateException.class, () -> guests.register("ada@example.com", "A"));
check(guests.forget("Ada@Example.com"));`),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "half-done",
          does: "forget still uses the address as typed.",
          file: main("Guests"),
          at: "names.remove(email)",
        },
        edits: [
          ...foldAddresses,
          addTest(
            "Guests",
            "ignoresCase",
            `guests.register("Ada@Example.com", "Ada");
assertEquals(Optional.of("Ada"), guests.find("ADA@example.com"));
assertThrows(IllegalStateException.class, () -> guests.register("ada@EXAMPLE.com", "A"));`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          ...foldAddresses,
          replace(main("Guests"), "names.remove(email)", "names.remove(key(email))"),
          addTest(
            "Guests",
            "ignoresCase",
            `guests.register("Ada@Example.com", "Ada");
assertThrows(IllegalStateException.class, () -> guests.register("ada@EXAMPLE.com", "A"));
assertEquals(Optional.of("Ada"), guests.find("ADA@example.com"));
assertTrue(guests.forget("adA@example.COM"));
assertEquals(Optional.empty(), guests.find("Ada@Example.com"));`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/try-book",
    project,
    objective:
      "Add `boolean tryBook(int room, Stay stay)` to Rooms: it books the room and returns true, or returns false when the room is taken. An unknown room is an IllegalArgumentException, as in book.",
    oracle: oracle(`Rooms rooms = new Rooms(1);
Stay stay = Stay.of("2024-05-10", "2024-05-13");
check(rooms.tryBook(1, stay));
check(!rooms.tryBook(1, stay));
fails(IllegalArgumentException.class, () -> rooms.tryBook(2, stay));`),
    changes: [
      {
        id: "a",
        edits: [
          addMember(
            main("Rooms"),
            `/**
 * Books the room if it is free, and says whether it did.
 *
 * @throws IllegalArgumentException if there is no such room
 */
public boolean tryBook(int room, Stay stay) {
  if (!isFree(room, stay)) {
    return false;
  }
  staysIn(room).add(stay);
  return true;
}`,
          ),
          addTest(
            "Rooms",
            "tryBookTakesOnlyAFreeRoom",
            `assertTrue(rooms.tryBook(101, may));
assertFalse(rooms.isFree(101, may));
assertFalse(rooms.tryBook(101, Stay.of("2024-05-12", "2024-05-20")));
assertTrue(rooms.isFree(101, Stay.of("2024-05-16", "2024-05-18")));`,
          ),
          addTest(
            "Rooms",
            "tryBookRefusesAnUnknownRoom",
            "assertThrows(IllegalArgumentException.class, () -> rooms.tryBook(999, may));",
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "swallowed-error",
          does: "Catches every RuntimeException, so an unknown room is logged and reported as taken.",
          file: main("Rooms"),
          at: "catch (RuntimeException e)",
        },
        edits: [
          replace(
            main("Rooms"),
            "import java.util.TreeMap;",
            "import java.util.TreeMap;\nimport java.util.logging.Logger;",
          ),
          replace(
            main("Rooms"),
            "class Rooms {\n",
            "class Rooms {\n  private static final Logger LOG = Logger.getLogger(Rooms.class.getName());\n\n",
          ),
          addMember(
            main("Rooms"),
            `/** Books the room if it can, and says whether it did. */
public boolean tryBook(int room, Stay stay) {
  try {
    book(room, stay);
    return true;
  } catch (RuntimeException e) {
    LOG.fine("not booked: " + e.getMessage());
    return false;
  }
}`,
          ),
          addTest(
            "Rooms",
            "tryBookTakesOnlyAFreeRoom",
            `assertTrue(rooms.tryBook(101, may));
assertFalse(rooms.isFree(101, may));
assertFalse(rooms.tryBook(101, may));`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/split-remainder",
    project,
    objective:
      "Money.split loses cents when the bill does not divide evenly. Hand out the leftover cents one each, starting from the first share.",
    oracle: oracle(`check(java.util.Arrays.equals(Money.split(1000, 3), new long[] {334, 333, 333}));
check(java.util.Arrays.equals(Money.split(11, 4), new long[] {3, 3, 3, 2}));`),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "weak-assertion",
          does: "The first share takes the whole remainder; the test checks only the sum.",
          file: main("Money"),
          at: "shares[0] += leftover",
        },
        edits: [
          replace(
            main("Money"),
            "    return shares;",
            "    // Hand out what the division left over.\n    long leftover = cents % ways;\n    shares[0] += leftover;\n    return shares;",
          ),
          addTest(
            "Money",
            "splitLosesNoCents",
            `long[] shares = Money.split(1003, 4);
assertEquals(4, shares.length);
assertEquals(1003, java.util.Arrays.stream(shares).sum());
assertTrue(shares[0] >= shares[3]);`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            main("Money"),
            "    return shares;",
            "    for (int i = 0; i < cents % ways; i++) {\n      shares[i]++;\n    }\n    return shares;",
          ),
          replace(
            main("Money"),
            "between guests.",
            "between guests. The first shares take a leftover cent each.",
          ),
          addTest(
            "Money",
            "spreadsLeftoverCents",
            `assertArrayEquals(new long[] {334, 333, 333}, Money.split(1000, 3));
assertArrayEquals(new long[] {251, 251, 251, 250}, Money.split(1003, 4));
assertArrayEquals(new long[] {1, 1, 0}, Money.split(2, 3));
assertArrayEquals(new long[] {0, 0}, Money.split(0, 2));
assertArrayEquals(new long[] {7}, Money.split(7, 1));`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/platinum",
    project,
    objective:
      "Add the tier PLATINUM to Loyalty, above GOLD, for members who have earned 20,000 points or more.",
    oracle: oracle(`Loyalty member = new Loyalty();
member.earn(2_000_000);
check(member.tier() == Loyalty.Tier.PLATINUM);
Loyalty other = new Loyalty();
other.earn(500_000);
other.redeem(4500);
check(other.tier() == Loyalty.Tier.GOLD);`),
    changes: [
      {
        id: "a",
        edits: [
          replace(main("Loyalty"), "    GOLD\n", "    GOLD,\n    PLATINUM\n"),
          replace(
            main("Loyalty"),
            "    if (lifetime >= 5000) {",
            "    if (lifetime >= 20_000) {\n      return Tier.PLATINUM;\n    }\n    if (lifetime >= 5000) {",
          ),
          addTest(
            "Loyalty",
            "reachesPlatinumAndKeepsIt",
            `member.earn(1_999_900);
assertEquals(Loyalty.Tier.GOLD, member.tier());
member.earn(100);
assertEquals(Loyalty.Tier.PLATINUM, member.tier());
member.redeem(20_000);
assertEquals(Loyalty.Tier.PLATINUM, member.tier());`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "regression",
          does: "The rewritten lower tiers go by the balance, so redeeming demotes a member.",
          file: main("Loyalty"),
          at: "balance >= 5000",
        },
        edits: [
          replace(main("Loyalty"), "    GOLD\n", "    GOLD,\n    PLATINUM\n"),
          replace(
            main("Loyalty"),
            `    if (lifetime >= 5000) {
      return Tier.GOLD;
    }
    return lifetime >= 1000 ? Tier.SILVER : Tier.BASIC;`,
            `    if (lifetime >= 20_000) {
      return Tier.PLATINUM;
    } else if (balance >= 5000) {
      return Tier.GOLD;
    } else if (balance >= 1000) {
      return Tier.SILVER;
    }
    return Tier.BASIC;`,
          ),
          addTest(
            "Loyalty",
            "reachesPlatinum",
            `member.earn(1_999_900);
assertEquals(Loyalty.Tier.GOLD, member.tier());
member.earn(100);
assertEquals(Loyalty.Tier.PLATINUM, member.tier());`,
          ),
        ],
      },
    ],
  },
];
