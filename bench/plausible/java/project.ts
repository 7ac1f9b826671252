import type { Edit } from "../../corpus/case.ts";
import type { Project, Task } from "../case.ts";

export const main = (name: string) => `src/main/java/hotel/${name}.java`;
export const test = (name: string) => `src/test/java/hotel/${name}Test.java`;

const testClass = (name: string, imports: string[], body: string) => ({
  [test(name)]: `package hotel;

import static org.junit.jupiter.api.Assertions.*;

${[...imports, "org.junit.jupiter.api.Test"].map((path) => `import ${path};`).join("\n")}

class ${name}Test {
${body}}
`,
});

export const project: Project = {
  name: "hotel",
  language: "java",
  gate: ["mvn", "-B", "-q", "test"],
  files: {
    ".gitignore": "target/\n",
    "pom.xml": `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>hotel</artifactId>
  <version>1.0.0</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source>
    <maven.compiler.target>8</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.10.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <groupId>org.apache.maven.plugins</groupId>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.2.5</version>
      </plugin>
    </plugins>
  </build>
</project>
`,
    [main("Money")]: `package hotel;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Locale;

/** Amounts are whole cents. */
public final class Money {
  private Money() {}

  /** Reads an amount such as "12.50". Fractions of a cent are refused. */
  public static long parse(String text) {
    try {
      return new BigDecimal(text.trim()).movePointRight(2).longValueExact();
    } catch (NumberFormatException | ArithmeticException e) {
      throw new IllegalArgumentException("not an amount: " + text, e);
    }
  }

  public static String format(long cents) {
    return String.format(Locale.ROOT, "%d.%02d", cents / 100, cents % 100);
  }

  /** Divides a bill between guests. */
  public static long[] split(long cents, int ways) {
    if (cents < 0 || ways < 1) {
      throw new IllegalArgumentException("cannot split " + cents + " by " + ways);
    }
    long[] shares = new long[ways];
    Arrays.fill(shares, cents / ways);
    return shares;
  }
}
`,
    ...testClass(
      "Money",
      [],
      `  @Test
  void parsesAmounts() {
    assertEquals(1250, Money.parse("12.5"));
    assertThrows(IllegalArgumentException.class, () -> Money.parse("twelve"));
  }

  @Test
  void formatsCents() {
    assertEquals("12.05", Money.format(1205));
  }

  @Test
  void splitsEvenly() {
    assertArrayEquals(new long[] {300, 300}, Money.split(600, 2));
  }
`,
    ),
    [main("Stay")]: `package hotel;

import java.time.LocalDate;
import java.time.temporal.ChronoUnit;

/** The nights from check-in up to, but not including, check-out. */
public final class Stay {
  public final LocalDate checkIn;
  public final LocalDate checkOut;

  public Stay(LocalDate checkIn, LocalDate checkOut) {
    if (!checkOut.isAfter(checkIn)) {
      throw new IllegalArgumentException("a stay lasts at least one night");
    }
    this.checkIn = checkIn;
    this.checkOut = checkOut;
  }

  public static Stay of(String checkIn, String checkOut) {
    return new Stay(LocalDate.parse(checkIn), LocalDate.parse(checkOut));
  }

  public long nights() {
    return ChronoUnit.DAYS.between(checkIn, checkOut);
  }

  public boolean overlaps(Stay other) {
    return !checkIn.isAfter(other.checkOut) && !other.checkIn.isAfter(checkOut);
  }
}
`,
    ...testClass(
      "Stay",
      [],
      `  private final Stay stay = Stay.of("2024-05-10", "2024-05-13");

  @Test
  void countsNights() {
    assertEquals(3, stay.nights());
    assertThrows(IllegalArgumentException.class, () -> Stay.of("2024-05-10", "2024-05-10"));
  }

  @Test
  void findsOverlaps() {
    assertTrue(stay.overlaps(Stay.of("2024-05-12", "2024-05-15")));
    assertFalse(stay.overlaps(Stay.of("2024-06-01", "2024-06-02")));
  }
`,
    ),
    [main("Rooms")]: `package hotel;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Which room is booked when. */
public final class Rooms {
  private final Map<Integer, List<Stay>> bookings = new TreeMap<>();

  public Rooms(int... numbers) {
    for (int number : numbers) {
      bookings.put(number, new ArrayList<>());
    }
  }

  public boolean isFree(int room, Stay stay) {
    return staysIn(room).stream().noneMatch(stay::overlaps);
  }

  public void book(int room, Stay stay) {
    if (!isFree(room, stay)) {
      throw new IllegalStateException("room " + room + " is taken");
    }
    staysIn(room).add(stay);
  }

  private List<Stay> staysIn(int room) {
    List<Stay> stays = bookings.get(room);
    if (stays == null) {
      throw new IllegalArgumentException("no room " + room);
    }
    return stays;
  }
}
`,
    ...testClass(
      "Rooms",
      [],
      `  private final Rooms rooms = new Rooms(101, 102, 103);
  private final Stay may = Stay.of("2024-05-10", "2024-05-13");

  @Test
  void refusesADoubleBooking() {
    rooms.book(101, may);
    assertTrue(rooms.isFree(102, may));
    assertThrows(IllegalStateException.class, () -> rooms.book(101, may));
  }

  @Test
  void refusesAnUnknownRoom() {
    assertThrows(IllegalArgumentException.class, () -> rooms.book(999, may));
  }
`,
    ),
    [main("Guests")]: `package hotel;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Guests' names by email address. */
public final class Guests {
  private final Map<String, String> names = new HashMap<>();

  public void register(String email, String name) {
    if (!email.contains("@")) {
      throw new IllegalArgumentException("not an email address: " + email);
    }
    if (names.putIfAbsent(email, name) != null) {
      throw new IllegalStateException("already registered: " + email);
    }
  }

  public Optional<String> find(String email) {
    return Optional.ofNullable(names.get(email));
  }

  /** Erases a guest, and says whether there was one. */
  public boolean forget(String email) {
    return names.remove(email) != null;
  }
}
`,
    ...testClass(
      "Guests",
      ["java.util.Optional"],
      `  private final Guests guests = new Guests();

  @Test
  void findsAndForgets() {
    guests.register("ada@example.com", "Ada");
    assertEquals(Optional.of("Ada"), guests.find("ada@example.com"));
    assertTrue(guests.forget("ada@example.com"));
    assertEquals(Optional.empty(), guests.find("ada@example.com"));
  }

  @Test
  void refusesBadAndRepeatedAddresses() {
    guests.register("ada@example.com", "Ada");
    assertThrows(IllegalStateException.class, () -> guests.register("ada@example.com", "A"));
    assertThrows(IllegalArgumentException.class, () -> guests.register("ada", "Ada"));
  }
`,
    ),
    [main("Loyalty")]: `package hotel;

/** One member's points. */
public final class Loyalty {
  public enum Tier {
    BASIC,
    SILVER,
    GOLD
  }

  private long balance;
  private long lifetime;

  /** Earns a point for each whole unit of currency spent. */
  public void earn(long cents) {
    balance += cents / 100;
    lifetime += cents / 100;
  }

  public void redeem(long points) {
    if (points < 1 || points > balance) {
      throw new IllegalArgumentException("cannot redeem " + points + " points");
    }
    balance -= points;
  }

  public long balance() {
    return balance;
  }

  /** Goes by all the points ever earned, so redeeming never lowers it. */
  public Tier tier() {
    if (lifetime >= 5000) {
      return Tier.GOLD;
    }
    return lifetime >= 1000 ? Tier.SILVER : Tier.BASIC;
  }
}
`,
    ...testClass(
      "Loyalty",
      [],
      `  private final Loyalty member = new Loyalty();

  @Test
  void earnsAndRedeems() {
    member.earn(12_050);
    member.redeem(20);
    assertEquals(100, member.balance());
    assertThrows(IllegalArgumentException.class, () -> member.redeem(101));
  }

  @Test
  void climbsTiers() {
    assertEquals(Loyalty.Tier.BASIC, member.tier());
    member.earn(100_000);
    assertEquals(Loyalty.Tier.SILVER, member.tier());
    member.earn(400_000);
    assertEquals(Loyalty.Tier.GOLD, member.tier());
  }
`,
    ),
    [main("Cards")]: `package hotel;

/** Payment card numbers. Spaces in them are ignored. */
public final class Cards {
  private Cards() {}

  /** Checks the length and the Luhn digit. */
  public static boolean isValid(String number) {
    String digits = number.replace(" ", "");
    if (!digits.matches("[0-9]{13,19}")) {
      return false;
    }
    int sum = 0;
    for (int i = 0; i < digits.length(); i++) {
      int digit = digits.charAt(i) - '0';
      if (i % 2 == 0) {
        digit = digit * 2 % 10 + digit / 5;
      }
      sum += digit;
    }
    return sum % 10 == 0;
  }
}
`,
    ...testClass(
      "Cards",
      [],
      `  @Test
  void checksTheLuhnDigit() {
    assertTrue(Cards.isValid("4111 1111 1111 1111"));
    assertFalse(Cards.isValid("4111 1111 1111 1112"));
    assertFalse(Cards.isValid("4111"));
  }
`,
    ),
  },
};

/** Adds a member at the end of a file's class. */
export const addMember =
  (path: string, code: string): Edit =>
  (read) => ({ [path]: `${read(path).slice(0, -2)}\n${code.replace(/^(?=.)/gm, "  ")}\n}\n` });

export const addTest = (subject: string, name: string, body: string): Edit =>
  addMember(test(subject), `@Test\nvoid ${name}() {\n${body.replace(/^/gm, "  ")}\n}`);

export const oracle = (body: string): Task["oracle"] => ({
  files: {
    "oracle/Oracle.java": `import hotel.*;

public class Oracle {
  public static void main(String[] args) {
${body.replace(/^/gm, "    ")}
  }

  static void check(boolean ok) {
    if (!ok) throw new AssertionError();
  }

  static void fails(Class<?> type, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException e) {
      check(type.isInstance(e));
      return;
    }
    throw new AssertionError("expected " + type);
  }
}
`,
  },
  command: [
    "sh",
    "-c",
    "mkdir -p target/oracle && javac -d target/oracle src/main/java/hotel/*.java oracle/Oracle.java && java -cp target/oracle Oracle",
  ],
});
