// SPDX-License-Identifier: GPL-2.0
//! A simulation's habits in Rust: vectors, boxes, enums, counted pointers, traits and the maps.
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;

const SIGURG: i32 = 23;

extern "C" {
    fn raise(signal: i32) -> i32;
}

struct Vector {
    x: f64,
    y: f64,
}

struct Material {
    drag: f64,
    uses: Cell<u64>,
}

struct Particle {
    is_alive: bool,
    position: Vector,
    speed: Vector,
    age: u32,
    material: Rc<Material>,
}

struct Node {
    key: u64,
    weight: u32,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

struct Tile {
    heat: f32,
    visits: u64,
}

struct Event {
    time: u64,
    target: usize,
}

trait Force {
    fn apply(&mut self, particle: &mut Particle);
}

struct Wind {
    strength: f64,
    work: f64,
}

impl Force for Wind {
    fn apply(&mut self, particle: &mut Particle) {
        particle.speed.x += self.strength;
        self.work += particle.speed.x;
    }
}

struct World {
    particles: Vec<Particle>,
    root: Option<Box<Node>>,
    tiles: HashMap<u64, Tile>,
    ranked: BTreeMap<u64, Tile>,
    events: VecDeque<Event>,
    forces: Vec<Box<dyn Force>>,
    energy: Vec<f64>,
    steps: u64,
}

impl World {
    #[inline(never)]
    fn advance(&mut self) {
        for (particle, energy) in self.particles.iter_mut().zip(&mut self.energy) {
            if !particle.is_alive {
                continue;
            }
            for force in &mut self.forces {
                force.apply(particle);
            }
            particle.position.y += particle.speed.y * particle.material.drag;
            particle.material.uses.set(particle.material.uses.get() + 1);
            particle.age += 1;
            *energy += particle.position.x;
        }
        self.steps += 1;
    }

    #[inline(never)]
    fn weight(&self, key: u64) -> u32 {
        let mut at = &self.root;
        while let Some(node) = at {
            if node.key == key {
                return node.weight;
            }
            at = if key < node.key { &node.left } else { &node.right };
        }
        0
    }

    #[inline(never)]
    fn handle(&mut self) {
        for event in &self.events {
            self.particles[event.target].age += 1;
            if let Some(tile) = self.tiles.get_mut(&event.time) {
                tile.visits += 1;
                tile.heat *= 0.5;
            }
            if let Some(tile) = self.ranked.get_mut(&event.time) {
                tile.visits += 1;
            }
        }
    }
}

fn object<T>(name: &str, value: &T) {
    println!("object\t{}\t{}\t{}", name, value as *const T as usize, std::mem::size_of::<T>());
}

macro_rules! fields {
    ($name:expr, $value:expr, $($($part:ident).+),+) => {$(
        let field = &$value.$($part).+;
        let offset = field as *const _ as usize - $value as *const _ as usize;
        println!("field\t{}\t{}\t{}\t{}", $name, stringify!($($part).+).replace(' ', ""), offset,
                 std::mem::size_of_val(field));
    )+};
}

fn insert(place: &mut Option<Box<Node>>, key: u64) {
    match place {
        Some(node) if key < node.key => insert(&mut node.left, key),
        Some(node) => insert(&mut node.right, key),
        None => {
            let node = place.insert(Box::new(Node { key, weight: 2, left: None, right: None }));
            object::<Node>("world::Node", node);
        }
    }
}

fn world_new(count: usize) -> Box<World> {
    let wind = Box::new(Wind { strength: 0.5, work: 0.0 });
    object::<Wind>("world::Wind", &wind);
    fields!("world::Wind", &*wind, strength, work);
    let mut world = Box::new(World {
        particles: Vec::new(),
        root: None,
        tiles: HashMap::new(),
        ranked: BTreeMap::new(),
        events: VecDeque::new(),
        forces: vec![wind],
        energy: vec![0.0; count],
        steps: 0,
    });
    for i in 0..count {
        world.particles.push(Particle {
            is_alive: i % 9 != 0,
            position: Vector { x: 0.0, y: 0.0 },
            speed: Vector { x: 1.0, y: 1.0 },
            age: 0,
            material: Rc::new(Material { drag: 0.9, uses: Cell::new(0) }),
        });
        insert(&mut world.root, i as u64 * 7919 % 1009);
        world.tiles.insert(i as u64 * 2, Tile { heat: 1.0, visits: 0 });
        world.ranked.insert(i as u64 * 3, Tile { heat: 1.0, visits: 0 });
        if i % 3 == 0 {
            world.events.push_back(Event { time: i as u64, target: i * 7 % count });
        }
    }
    world
}

fn record(world: &World) {
    object("world::World", world);
    fields!("world::World", world, particles, root, tiles, ranked, events, forces, energy, steps);
    for particle in &world.particles {
        object("world::Particle", particle);
        object::<Material>("world::Material", &particle.material);
    }
    let particle = &world.particles[0];
    fields!("world::Particle", particle, is_alive, position.x, position.y, speed.x, speed.y, age,
            material);
    fields!("world::Material", &*particle.material, drag, uses);
    fields!("world::Node", &**world.root.as_ref().unwrap(), key, weight, left, right);
    fields!("world::Tile", &world.tiles[&0], heat, visits);
    fields!("world::Event", &world.events[0], time, target);
    world.tiles.values().chain(world.ranked.values()).for_each(|tile| object("world::Tile", tile));
    world.events.iter().for_each(|event| object("world::Event", event));
    world.energy.iter().for_each(|energy| object("f64", energy));
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).expect("ROUNDS").parse().unwrap();
    let mut world = world_new(240);
    let mut sum = 0;

    record(&world);
    unsafe { raise(SIGURG) };
    for _ in 0..rounds {
        world.advance();
        sum += (0..100).map(|key| world.weight(key * 7)).sum::<u32>();
        world.handle();
    }
    unsafe { raise(SIGURG) };
    assert!(sum > 0);
}
