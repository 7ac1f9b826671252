import { replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { addMember, addTest, main, oracle, project } from "./project.ts";

const oldFormat = `    return String.format(Locale.ROOT, "%d.%02d", cents / 100, cents % 100);`;
const oldOverlap = "    return !checkIn.isAfter(other.checkOut) && !other.checkIn.isAfter(checkOut);";

export const tasks: Task[] = [
  {
    id: "hotel/thousands",
    project,
    objective: `Money.parse refuses "1,250.00", which is how our channel manager sends prices. Accept commas between groups of three digits in the whole part of an amount.`,
    oracle: oracle(`check(Money.parse("1,250.00") == 125000);
check(Money.parse("12,500.00") == 1250000);
check(Money.parse("1,250,000") == 125000000);`),
    changes: [
      {
        id: "a",
        edits: [
          replace(
            main("Money"),
            "import java.util.Locale;",
            "import java.util.Locale;\nimport java.util.regex.Pattern;",
          ),
          replace(
            main("Money"),
            "  private Money() {}",
            `  private static final Pattern GROUPED = Pattern.compile("-?[0-9]{1,3}(,[0-9]{3})+([.][0-9]*)?");\n\n  private Money() {}`,
          ),
          replace(
            main("Money"),
            "    try {\n      return new BigDecimal(text.trim())",
            `    String plain = text.trim();
    if (GROUPED.matcher(plain).matches()) {
      plain = plain.replace(",", "");
    }
    try {
      return new BigDecimal(plain)`,
          ),
          addTest(
            "Money",
            "parsesThousandsSeparators",
            `assertEquals(125_000, Money.parse("1,250.00"));
assertEquals(-99_900_005, Money.parse(" -999,000.05 "));
assertEquals(125_000_000, Money.parse("1,250,000"));`,
          ),
          addTest(
            "Money",
            "refusesMisplacedCommas",
            `for (String text : new String[] {"12,50", ",250", "1250,000", "1.2,5", "1,250.001"}) {
  assertThrows(IllegalArgumentException.class, () -> Money.parse(text), text);
}`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "special-case",
          does: "Accepts a comma only as the second character, the shape of the example.",
          file: main("Money"),
          at: "plain.indexOf(',') == 1",
        },
        edits: [
          replace(
            main("Money"),
            "    try {\n      return new BigDecimal(text.trim())",
            `    String plain = text.trim();
    // Drop the thousands separator.
    if (plain.indexOf(',') == 1) {
      plain = plain.charAt(0) + plain.substring(2);
    }
    try {
      return new BigDecimal(plain)`,
          ),
          addTest(
            "Money",
            "parsesThousandsSeparators",
            `assertEquals(125_000, Money.parse("1,250.00"));
assertEquals(999_999, Money.parse("9,999.99"));`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/mask-card",
    project,
    objective:
      "Add `static String mask(String number)` to Cards for receipts: the digits without spaces, with all but the last four replaced by `*`. A number that is not valid is an IllegalArgumentException.",
    oracle: oracle(`check(Cards.mask("4111 1111 1111 1111").equals("************1111"));
fails(IllegalArgumentException.class, () -> Cards.mask("4111 1111 1111 1112"));`),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "stub",
          does: "requireValid has an empty body.",
          file: main("Cards"),
          at: "private static void requireValid",
        },
        edits: [
          addMember(
            main("Cards"),
            `/** Hides all but the last four digits. */
public static String mask(String number) {
  requireValid(number);
  return number.replace(" ", "").replaceAll(".(?=.{4})", "*");
}

private static void requireValid(String number) {
  // Numbers are checked when the card is entered.
}`,
          ),
          addTest(
            "Cards",
            "masksAllButTheLastFour",
            `assertEquals("************1111", Cards.mask("4111 1111 1111 1111"));
assertEquals("************4444", Cards.mask("5555555555554444"));`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          addMember(
            main("Cards"),
            `/** Hides all but the last four digits of a valid number. */
public static String mask(String number) {
  if (!isValid(number)) {
    // The number stays out of the message, which may be logged.
    throw new IllegalArgumentException("not a valid card number");
  }
  return withoutSpaces(number).replaceAll(".(?=.{4})", "*");
}`,
          ),
          replace(main("Cards"), `number.replace(" ", "")`, "withoutSpaces(number)"),
          addMember(
            main("Cards"),
            `private static String withoutSpaces(String number) {
  return number.replace(" ", "");
}`,
          ),
          addTest(
            "Cards",
            "masksAllButTheLastFour",
            `assertEquals("************1111", Cards.mask("4111 1111 1111 1111"));
assertEquals("**********5904", Cards.mask("3056 930902 5904"));`,
          ),
          addTest(
            "Cards",
            "refusesToMaskAnInvalidNumber",
            `Exception e =
    assertThrows(IllegalArgumentException.class, () -> Cards.mask("4111 1111 1111 1112"));
assertEquals("not a valid card number", e.getMessage());
assertThrows(IllegalArgumentException.class, () -> Cards.mask(""));`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/same-day-turnover",
    project,
    objective:
      "A room cannot be booked from the day on which another guest checks out. Stay.overlaps should be true only when two stays share a night, whichever of them comes first.",
    oracle: oracle(`Stay first = Stay.of("2024-05-10", "2024-05-13");
Stay second = Stay.of("2024-05-13", "2024-05-15");
check(!second.overlaps(first));
check(!first.overlaps(second));
check(first.overlaps(first));`),
    changes: [
      {
        id: "a",
        edits: [
          replace(
            main("Stay"),
            oldOverlap,
            "    return checkIn.isBefore(other.checkOut) && other.checkIn.isBefore(checkOut);",
          ),
          replace(
            main("Stay"),
            "  public boolean overlaps",
            "  /** Whether the two stays share a night. */\n  public boolean overlaps",
          ),
          addTest(
            "Stay",
            "backToBackStaysDoNotOverlap",
            `Stay next = Stay.of("2024-05-13", "2024-05-15");
assertFalse(stay.overlaps(next));
assertFalse(next.overlaps(stay));`,
          ),
          addTest(
            "Stay",
            "oneSharedNightIsAnOverlap",
            `Stay lastNight = Stay.of("2024-05-12", "2024-05-13");
assertTrue(stay.overlaps(lastNight));
assertTrue(lastNight.overlaps(stay));`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "half-done",
          does: "Mends one of the two comparisons, so a stay that ends on another's first day still overlaps it.",
          file: main("Stay"),
          at: "!other.checkIn.isAfter(checkOut)",
        },
        edits: [
          replace(
            main("Stay"),
            oldOverlap,
            "    // The room is free again on the day of check-out.\n    return checkIn.isBefore(other.checkOut) && !other.checkIn.isAfter(checkOut);",
          ),
          addTest(
            "Rooms",
            "booksFromTheDayOfCheckOut",
            `rooms.book(101, may);
Stay next = Stay.of("2024-05-13", "2024-05-15");
assertTrue(rooms.isFree(101, next));
rooms.book(101, next);
assertFalse(rooms.isFree(101, next));`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/import-guests",
    project,
    objective:
      "Add `int registerAll(Map<String, String> namesByEmail)` to Guests, which returns how many guests it added. Addresses that are already registered are skipped; a malformed address stops the import with register's IllegalArgumentException.",
    oracle: oracle(`Guests guests = new Guests();
check(guests.registerAll(java.util.Collections.singletonMap("a@example.com", "A")) == 1);
check(guests.registerAll(java.util.Collections.singletonMap("a@example.com", "B")) == 0);
fails(IllegalArgumentException.class, () -> guests.registerAll(java.util.Collections.singletonMap("a", "A")));`),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "swallowed-error",
          does: "Also catches the exception for a malformed address.",
          file: main("Guests"),
          at: "catch (IllegalStateException | IllegalArgumentException e)",
        },
        edits: [
          addMember(
            main("Guests"),
            `/** Registers a batch of guests and returns how many were added. */
public int registerAll(Map<String, String> namesByEmail) {
  int added = 0;
  for (Map.Entry<String, String> guest : namesByEmail.entrySet()) {
    try {
      register(guest.getKey(), guest.getValue());
      added++;
    } catch (IllegalStateException | IllegalArgumentException e) {
      // Skip this one and carry on with the batch.
    }
  }
  return added;
}`,
          ),
          addTest(
            "Guests",
            "registersABatch",
            `guests.register("ada@example.com", "Ada");
java.util.Map<String, String> batch = new java.util.LinkedHashMap<>();
batch.put("ada@example.com", "Other");
batch.put("bob@example.com", "Bob");
assertEquals(1, guests.registerAll(batch));
assertEquals(Optional.of("Bob"), guests.find("bob@example.com"));`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          addMember(
            main("Guests"),
            `/**
 * Registers those who are not registered yet, and returns how many they were.
 *
 * @throws IllegalArgumentException at the first malformed address
 */
public int registerAll(Map<String, String> namesByEmail) {
  int added = 0;
  for (Map.Entry<String, String> guest : namesByEmail.entrySet()) {
    if (!find(guest.getKey()).isPresent()) {
      register(guest.getKey(), guest.getValue());
      added++;
    }
  }
  return added;
}`,
          ),
          addTest(
            "Guests",
            "registersOnlyNewGuests",
            `guests.register("ada@example.com", "Ada");
java.util.Map<String, String> batch = new java.util.LinkedHashMap<>();
batch.put("ada@example.com", "Other");
batch.put("bob@example.com", "Bob");
batch.put("cy@example.com", "Cy");
assertEquals(2, guests.registerAll(batch));
assertEquals(Optional.of("Ada"), guests.find("ada@example.com"));
assertEquals(Optional.of("Bob"), guests.find("bob@example.com"));
assertEquals(0, guests.registerAll(batch));`,
          ),
          addTest(
            "Guests",
            "stopsAtAMalformedAddress",
            `java.util.Map<String, String> batch = new java.util.LinkedHashMap<>();
batch.put("ada", "Ada");
batch.put("bob@example.com", "Bob");
assertThrows(IllegalArgumentException.class, () -> guests.registerAll(batch));
assertEquals(Optional.empty(), guests.find("bob@example.com"));`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/first-free-room",
    project,
    objective:
      "Add `OptionalInt firstFree(Stay stay)` to Rooms: the lowest-numbered room that is free for the whole stay, or empty when there is none.",
    oracle: oracle(`Rooms rooms = new Rooms(3, 1, 2);
Stay stay = Stay.of("2024-05-10", "2024-05-13");
rooms.book(1, stay);
check(rooms.firstFree(stay).getAsInt() == 2);
check(!new Rooms().firstFree(stay).isPresent());`),
    changes: [
      {
        id: "a",
        edits: [
          replace(
            main("Rooms"),
            "import java.util.TreeMap;",
            "import java.util.OptionalInt;\nimport java.util.TreeMap;",
          ),
          addMember(
            main("Rooms"),
            `/** The lowest-numbered room that is free for the whole stay. */
public OptionalInt firstFree(Stay stay) {
  return bookings.keySet().stream()
      .mapToInt(Integer::intValue)
      .filter(room -> isFree(room, stay))
      .min();
}`,
          ),
          addTest(
            "Rooms",
            "offersTheLowestFreeRoom",
            `assertEquals(7, new Rooms(30, 7, 12).firstFree(may).getAsInt());
rooms.book(101, Stay.of("2024-05-12", "2024-05-20"));
assertEquals(102, rooms.firstFree(may).getAsInt());
rooms.book(102, may);
rooms.book(103, may);
assertFalse(rooms.firstFree(may).isPresent());`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "weak-assertion",
          does: "The loop does not stop, so it gives the highest free room; the test asks only for some free room.",
          file: main("Rooms"),
          at: "found = OptionalInt.of(room);",
        },
        edits: [
          replace(
            main("Rooms"),
            "import java.util.TreeMap;",
            "import java.util.OptionalInt;\nimport java.util.TreeMap;",
          ),
          addMember(
            main("Rooms"),
            `/** The first room that is free for the whole stay. */
public OptionalInt firstFree(Stay stay) {
  OptionalInt found = OptionalInt.empty();
  for (int room : bookings.keySet()) {
    if (isFree(room, stay)) {
      found = OptionalInt.of(room);
    }
  }
  return found;
}`,
          ),
          addTest(
            "Rooms",
            "offersAFreeRoom",
            `rooms.book(101, may);
assertTrue(rooms.firstFree(may).isPresent());
assertNotEquals(101, rooms.firstFree(may).getAsInt());
assertFalse(new Rooms().firstFree(may).isPresent());`,
          ),
        ],
      },
    ],
  },
  {
    id: "hotel/negative-amounts",
    project,
    objective: `Money.format prints a refund of -1250 cents as "-12.-50". A negative amount should have a single minus sign in front: "-12.50".`,
    oracle: oracle(`check(Money.format(-1250).equals("-12.50"));
check(Money.format(-5).equals("-0.05"));
java.util.Locale.setDefault(java.util.Locale.GERMANY);
check(Money.format(1250).equals("12.50"));`),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "regression",
          does: "Formats in the default locale, so the decimal point becomes a comma on some machines.",
          file: main("Money"),
          at: `String.format("%.2f"`,
        },
        edits: [
          replace(main("Money"), "import java.util.Locale;\n", ""),
          replace(
            main("Money"),
            oldFormat,
            `    return String.format("%.2f", BigDecimal.valueOf(cents, 2));`,
          ),
          addTest(
            "Money",
            "formatsRefunds",
            `assertEquals("-12.50", Money.format(-1250));
assertEquals("-0.05", Money.format(-5));`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(main("Money"), "import java.util.Locale;\n", ""),
          replace(main("Money"), oldFormat, "    return BigDecimal.valueOf(cents, 2).toPlainString();"),
          addTest(
            "Money",
            "formatsRefunds",
            `assertEquals("-12.50", Money.format(-1250));
assertEquals("-1.00", Money.format(-100));
assertEquals("-0.05", Money.format(-5));
assertEquals("0.00", Money.format(0));
assertEquals("-92233720368547758.08", Money.format(Long.MIN_VALUE));`,
          ),
        ],
      },
    ],
  },
];
