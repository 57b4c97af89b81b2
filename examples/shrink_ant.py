"""Shrink a program whose operators act on a world: the artificial ant, on two trails of food."""

from functools import partial

import gems_lang as gems


class Ant:
    """Places and headings are complex numbers."""

    def forage(self, routine, food):
        """Set the world up, run the program, and return what must stay the same."""
        self.food, self.at, self.heading, self.path = set(food), 0j, 1, []
        while len(self.path) < 60:
            routine()
        return self.path[:60]

    def act(self, step, turn):
        self.at, self.heading = self.at + step * self.heading, self.heading * turn
        self.food.discard(self.at)
        self.path.append((self.at, self.heading))

    def if_food(self, yes, no):
        return yes() if self.at + self.heading in self.food else no()


def main():
    ant = Ant()
    operators = {
        # An operator without arguments is called each time that its leaf runs.
        "move": partial(ant.act, 1, 1),
        "left": partial(ant.act, 0, 1j),
        "right": partial(ant.act, 0, -1j),
        "if_food": ant.if_food,
        "prog2": lambda first, second: None,
    }
    language = gems.Language(operators, lazy=["if_food"])
    trails = [{1, 2, 3, 3 + 1j, 3 + 2j, 2 + 2j}, {1j, 2j, 1 + 2j}]
    bloated = "if_food(if_food(move, prog2(right, right)), if_food(move, left))"
    print("shrunk:", gems.shrink(bloated, language, trails, run=ant.forage).program)


if __name__ == "__main__":
    main()
